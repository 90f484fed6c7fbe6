"""The database and Redis."""

from typing import Any
from urllib.parse import quote, urlsplit

from connections.connectors.errors import Problem
from hivehub import home
from hivehub.settings.environment import HOME, env


def _database() -> dict[str, Any]:
    url = env.str("DATABASE_URL", "")
    scheme = url.partition("://")[0].lower()
    try:
        if scheme in ("postgres", "postgresql"):
            found = env.db_url_config(url, "hivehub.postgresql")
            if found["NAME"]:
                return found | {"PASSWORD": env.str("HIVEHUB_DATABASE_PASSWORD", found["PASSWORD"])}
        elif not url or (scheme == "sqlite" and urlsplit(url).path.strip("/")):
            return {
                "ENGINE": "django.db.backends.sqlite3",
                "NAME": HOME / (env.db_url_config(url)["NAME"] if url else "hivehub.sqlite3"),
                "OPTIONS": {"init_command": "PRAGMA journal_mode=WAL", "transaction_mode": "IMMEDIATE", "timeout": 30},
            }
    except ValueError:
        pass
    raise Problem(
        "DATABASE_URL must be like postgresql://user@host:5432/name or sqlite:////path/to/file. "
        "Percent-encode a password in it, or give it as HIVEHUB_DATABASE_PASSWORD."
    )


def _redis_url() -> str:
    if not (url := env.str("REDIS_URL", "")):
        return ""
    if not url.startswith(("redis://", "rediss://", "redis+socket://")):
        raise Problem("REDIS_URL must be like redis://host:6379/0, or begin with rediss:// for TLS.")
    parts = urlsplit(url)
    if password := env.str("HIVEHUB_REDIS_PASSWORD", ""):
        login = f"{parts.username or ''}:{quote(password, safe='')}"
        parts = parts._replace(netloc=f"{login}@{parts.netloc.rpartition('@')[2]}")
    if parts.scheme == "rediss" and "ssl_cert_reqs" not in parts.query:
        # Celery would otherwise accept any certificate.
        parts = parts._replace(query=f"{parts.query}&ssl_cert_reqs=required".lstrip("&"))
    return f"{parts.scheme}://{parts.netloc}{parts.path}?{parts.query}".removesuffix("?")


DATABASES = {"default": _database() | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}

REDIS_URL = _redis_url()
PRIVATE_REDIS_SOCKET = home.socket_path(HOME, "redis.sock")
CELERY_BROKER_URL = REDIS_URL or f"redis+socket://{PRIVATE_REDIS_SOCKET}"
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
# With the broker down, work stays queued in the database; nobody should wait for it.
CELERY_BROKER_TRANSPORT_OPTIONS = {"max_retries": 0, "socket_connect_timeout": 2, "socket_timeout": 10}
CELERY_TASK_PUBLISH_RETRY_POLICY = {"max_retries": 1, "interval_start": 0}
CELERY_DB_REUSE_MAX = 1000
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_MAX_MEMORY_PER_CHILD = 600_000  # kB
