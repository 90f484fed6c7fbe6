"""The processes' own logs, as plain lines or as one JSON object a line."""

import json
import logging
import logging.config
import socket
import sys
import threading
from datetime import UTC, datetime
from typing import Any

import click
from django.conf import settings

logger = logging.getLogger("hivehub")


class JsonLines(logging.Formatter):
    """Of a record's extras it takes only `facts`, since Django and Celery attach requests and arguments."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "host": socket.gethostname(),
            "pid": record.process,
            "message": record.getMessage(),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line | getattr(record, "facts", {}), default=str)


def configure(config: dict[str, Any]) -> None:
    logging.config.dictConfig(config)
    logging.captureWarnings(True)
    if settings.LOG_FORMAT == "json":
        sys.excepthook = _log_crash
        threading.excepthook = lambda crash: _log_crash(crash.exc_type, crash.exc_value, crash.exc_traceback)


def _log_crash(*exception: Any) -> None:
    logger.critical("An error was not handled.", exc_info=exception)


def say(text: str) -> None:
    """What a service tells whoever started it. Among JSON lines it is one more, whatever the level."""
    if settings.LOG_FORMAT == "json":
        logger.handle(logger.makeRecord(logger.name, logging.INFO, "", 0, click.unstyle(text).strip(), (), None))
    else:
        click.echo(text)
