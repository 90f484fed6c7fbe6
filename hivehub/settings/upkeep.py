"""Keys, logs, monitoring and retention."""

from connections.connectors.errors import Problem
from hivehub import home
from hivehub.settings.environment import HOME, env


def _choice(name: str, *choices: str) -> str:
    if (chosen := env.str(name, "").strip().lower() or choices[0]) not in choices:
        raise Problem(f"{name} cannot be “{chosen}”. Choose {', '.join(choices[:-1])} or {choices[-1]}.")
    return chosen


def _days(name: str, default: int) -> int:
    if not (days := env.str(name, "").strip() or str(default)).isdecimal() or int(days) > 36_500:
        raise Problem(f"{name} cannot be “{days}”. Give a number of days up to 36500, or 0 to keep all.")
    return int(days)


# Empty where they are in the file.
ENCRYPTION_KEYS = env.str("HIVEHUB_ENCRYPTION_KEYS", "").replace(",", " ").split()
KEYS_FILE = HOME / "keys.json"
if not ENCRYPTION_KEYS:
    home.keys()

KEEP_RUNS_DAYS = _days("HIVEHUB_KEEP_RUNS_DAYS", 400)
KEEP_LOGS_DAYS = _days("HIVEHUB_KEEP_LOGS_DAYS", 90)
KEEP_AUDIT_DAYS = _days("HIVEHUB_KEEP_AUDIT_DAYS", 0)
HEARTBEAT_URL = env.str("HIVEHUB_HEARTBEAT_URL", "").strip()

LOG_FORMAT = _choice("HIVEHUB_LOG_FORMAT", "plain", "json")
_level = _choice("HIVEHUB_LOG_LEVEL", *(("info", "warning") if LOG_FORMAT == "json" else ("warning", "info")))
LOGGING_CONFIG = "hivehub.upkeep.logs.configure"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {"()": "hivehub.upkeep.logs.JsonLines"},
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": LOG_FORMAT}},
    # Libraries stay at warnings, since below that they repeat addresses and statements.
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        **{package: {"level": _level.upper()} for package in ("accounts", "connections", "pipelines", "hivehub")},
        "gunicorn.error": {"level": "WARNING", "propagate": True},
        "django": {"level": "ERROR"},
        # Whoever polls /healthz while HiveHub starts should not fill the log.
        "django.request": {"filters": [lambda record: getattr(record, "status_code", 0) != 503]},
    },
}
