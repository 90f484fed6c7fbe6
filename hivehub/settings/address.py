"""Where people reach HiveHub, and what follows when that is a TLS proxy."""

import re
from urllib.parse import urlsplit

from connections.connectors.errors import Problem
from hivehub.settings.environment import env


def _public_url() -> str:
    # As a browser sends it in Origin.
    url = re.sub(r"^(https://.*):443$|^(http://.*):80$", r"\1\2", env.str("HIVEHUB_URL", "").rstrip("/").lower())
    if url and not re.fullmatch(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?", url):
        raise Problem("HIVEHUB_URL must be like https://hivehub.example.com, with its scheme and without a path.")
    return url


PUBLIC_URL = _public_url()
_IS_BEHIND_TLS = PUBLIC_URL.startswith("https:")
_HOST = re.sub(r":\d+$", "", urlsplit(PUBLIC_URL).netloc)

NAMED_HOSTS = f"{_HOST} {env.str('HIVEHUB_ALLOWED_HOSTS', '')}".replace(",", " ").split()
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *NAMED_HOSTS]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
PROXIES = env.number("HIVEHUB_PROXIES", int(_IS_BEHIND_TLS))

SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _IS_BEHIND_TLS
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _IS_BEHIND_TLS else None
SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
# Monitors ask each process itself, not the proxy.
SECURE_REDIRECT_EXEMPT = [r"^(healthz|metrics)$"]
SECURE_HSTS_SECONDS = env.number("HIVEHUB_HSTS_SECONDS", 365 * 24 * 3600) if _IS_BEHIND_TLS else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
