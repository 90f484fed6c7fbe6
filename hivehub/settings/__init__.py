"""Django and Celery settings. Those that people may change are listed in docs/settings.md."""

import hashlib
import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

from django.utils.csp import CSP

from hivehub import home
from hivehub.settings.environment import HOME, env
from hivehub.settings.sign_in import *  # noqa: F403
from hivehub.settings.upkeep import *  # noqa: F403

PACKAGE = Path(__file__).parent.parent
DEBUG = False
SECRET_KEY = env.str("HIVEHUB_SECRET_KEY", "") or home.keys()["secret_key"]
ENCRYPTION_KEYS = env.list("HIVEHUB_ENCRYPTION_KEYS", default=[]) or home.keys()["encryption_keys"]
WORKER_SLOTS = env.int("HIVEHUB_WORKER_SLOTS", 4)
KEEP_REPLACED_HOURS = env.float("HIVEHUB_KEEP_REPLACED_HOURS", 6)
PYTHON_FOLDER = env.str("HIVEHUB_PYTHON_FOLDER", "")

PUBLIC_URL = env.str("HIVEHUB_URL", "").rstrip("/")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *filter(None, [urlsplit(PUBLIC_URL).hostname])]
ALLOWED_HOSTS += env.list("HIVEHUB_ALLOWED_HOSTS", default=[])
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")
# Browsers share cookies between ports, so two homes on one machine need different names.
_INSTANCE = hashlib.sha256(f"cookies {SECRET_KEY}".encode()).hexdigest()[:8]
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = f"hivehub_{_INSTANCE}", f"hivehub_{_INSTANCE}_csrf"

DATABASES = {"default": env.db("DATABASE_URL") if "DATABASE_URL" in env else {}}
DATABASES["default"].setdefault("ENGINE", "django.db.backends.sqlite3")
DATABASES["default"].setdefault("NAME", HOME / "hivehub.sqlite3")
DATABASES["default"] |= {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        "init_command": "PRAGMA journal_mode=WAL",
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
    }

REDIS_URL = env.str("REDIS_URL", "")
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

for _program in ("beeline", "hive"):
    _setting, _own = f"HIVEHUB_{_program.upper()}", HOME / "sandbox/bin" / _program
    if _own.exists() and not shutil.which(_program) and not os.environ.get(_setting):
        os.environ[_setting] = str(_own)

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "ninja",
    "accounts",
    "connections",
    "pipelines",
    "hivehub",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "accounts.middleware.SignInRequired",
    "hivehub.middleware.PageConventions",
]
SECURE_CSP = {
    "default-src": [CSP.SELF],
    # The console's editor writes its own style sheet.
    "style-src": [CSP.SELF, CSP.NONCE],
    "img-src": [CSP.SELF, "data:"],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
}
ROOT_URLCONF = "hivehub.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel holds the templates inside the package.
        "DIRS": [PACKAGE / "templates", PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["django.templatetags.static", "hivehub.presentation"],
            "context_processors": [
                "django.template.context_processors.csp",
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "hivehub.navigation.navigation",
            ],
        },
    }
]
# The wizard posts a few fields for each column, and MySQL allows 4,096 columns.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

TIME_ZONE = "UTC"
USE_I18N = False
