"""Django and Celery settings. Those that people may change are listed in docs/settings.md."""

import hashlib
import os
import shutil
from pathlib import Path

from django.utils.csp import CSP

from hivehub import home
from hivehub.settings.address import *  # noqa: F403
from hivehub.settings.environment import HOME, env
from hivehub.settings.servers import *  # noqa: F403
from hivehub.settings.sign_in import *  # noqa: F403
from hivehub.settings.upkeep import *  # noqa: F403

PACKAGE = Path(__file__).parent.parent
DEBUG = False
SECRET_KEY = env.str("HIVEHUB_SECRET_KEY", "") or home.keys()["secret_key"]
WORKER_SLOTS = env.number("HIVEHUB_WORKER_SLOTS", 4, least=1)
WEB_PROCESSES = env.number("HIVEHUB_WEB_PROCESSES", 0)
HAND_BACK_SECONDS = env.number("HIVEHUB_HAND_BACK_SECONDS", 5)
STOP_SECONDS = env.number("HIVEHUB_STOP_SECONDS", 300)
KEEP_REPLACED_HOURS = env.float("HIVEHUB_KEEP_REPLACED_HOURS", 6)
PYTHON_FOLDER = env.str("HIVEHUB_PYTHON_FOLDER", "")

# Browsers share cookies between ports, so two homes on one machine need different names.
_INSTANCE = hashlib.sha256(f"cookies {SECRET_KEY}".encode()).hexdigest()[:8]
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = f"hivehub_{_INSTANCE}", f"hivehub_{_INSTANCE}_csrf"

# HiveHub does no linear algebra, so numpy need not start a thread for each core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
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
    "hivehub.proxy.BehindProxy",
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
    "object-src": [CSP.NONE],
    "frame-ancestors": [CSP.NONE],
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
