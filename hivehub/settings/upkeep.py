"""Logs, monitoring and retention."""

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "ERROR"},
        # Whoever polls /healthz while HiveHub starts should not fill the log.
        "django.request": {"filters": [lambda record: getattr(record, "status_code", 0) != 503]},
    },
}
