"""The database and Redis."""

from contextlib import suppress
from typing import Any
from urllib.parse import SplitResult, quote, unquote, urlsplit

from connections.connectors.errors import Problem
from hivehub import home
from hivehub.settings.environment import HOME, env


def _url(name: str, *shapes: str) -> SplitResult | None:
    """The message never repeats it, since it may hold a password."""
    if not (text := env.str(name, "")):
        return None
    with suppress(ValueError):
        url = urlsplit(text)
        is_whole = url.port != 0 and "@" not in url.path + url.fragment
        if is_whole and url.scheme in (shape.partition(":")[0] for shape in shapes):
            return url
    raise Problem(f"{name} must be like {' or '.join(shapes[:2])}. Percent-encode a password in it.")


def _database() -> dict[str, Any]:
    url = _url("DATABASE_URL", "postgresql://user@host:5432/name", "sqlite:////path/to/file", "postgres:")
    if url and not url.path.strip("/"):
        raise Problem("DATABASE_URL names no database. Add its name after the last slash.")
    if url and url.scheme != "sqlite":
        found = env.db_url_config(env.str("DATABASE_URL"), "hivehub.postgresql")
        return found | {"PASSWORD": env.str("HIVEHUB_DATABASE_PASSWORD", found["PASSWORD"])}
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": HOME / (unquote(url.path[1:]) if url else "hivehub.sqlite3"),
        "OPTIONS": {"init_command": "PRAGMA journal_mode=WAL", "transaction_mode": "IMMEDIATE", "timeout": 30},
    }


def _redis_url() -> str:
    if not (url := _url("REDIS_URL", "redis://host:6379/0", "rediss://host:6380/0", "redis+socket:")):
        return ""
    server, query = url.netloc, url.query
    if password := env.str("HIVEHUB_REDIS_PASSWORD", ""):
        server = f"{url.username or ''}:{quote(password, safe='')}@{server.rpartition('@')[2]}"
    if url.scheme == "rediss" and "ssl_cert_reqs" not in query:
        # Celery would otherwise accept any certificate.
        query = f"{query}&ssl_cert_reqs=required".lstrip("&")
    return f"{url.scheme}://{server}{url.path}?{query}".removesuffix("?")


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
