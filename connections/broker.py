"""Sends wake-up calls through Redis. The database is the record, so a lost one does no harm."""

import logging

from celery import current_app
from kombu.exceptions import OperationalError
from redis.exceptions import RedisError

QUICK_QUEUE = "quick"
UNREACHABLE = (OperationalError, RedisError, OSError)

logger = logging.getLogger(__name__)


def send(task: str, queue: str, *arguments: object) -> bool:
    try:
        current_app.send_task(task, arguments, queue=queue, ignore_result=True)
    except UNREACHABLE as error:
        logger.warning("Redis cannot be reached, so work waits until it is back: %s", error)
        return False
    return True


def backlog(queue: str) -> int | None:
    """How many messages no worker has taken yet; None when Redis cannot be reached."""
    try:
        with current_app.pool.acquire(block=True) as connection:
            return connection.default_channel.queue_declare(queue).message_count
    except UNREACHABLE:
        return None
