"""The Celery application."""

import os
import warnings

from celery import Celery
from celery.exceptions import SecurityWarning

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hivehub.settings")

# Its messages are JSON, so the danger that Celery sees in running as root is not there.
warnings.filterwarnings("ignore", category=SecurityWarning)

app = Celery("hivehub", include=["connections.errands", "pipelines.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
