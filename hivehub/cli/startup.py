"""Gets Django and the database ready for a command."""

import functools
import gc
import getpass
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from connections.connectors.errors import Problem


@contextmanager
def opening() -> Iterator[None]:
    """For the commands that must find the database as it is."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hivehub.settings")
    # Imports make no garbage worth the time spent looking for it.
    gc.disable()
    import django
    from django.db import DatabaseError

    try:
        try:
            django.setup()
        finally:
            gc.freeze()
            gc.enable()
        yield
    except (DatabaseError, OSError) as error:
        raise Problem("HiveHub cannot open its state. Check HIVEHUB_HOME and DATABASE_URL.", error) from None


def open_home() -> None:
    with opening():
        from hivehub import key_check
        from hivehub.upkeep.upgrade import upgrade

        upgrade()
        key_check.refuse_other_encryption_keys()
        if any(name.startswith("AIRFLOW_CONN_") for name in os.environ):
            from connections import environment

            environment.mirror()


def in_home[**P](command: Callable[P, None]) -> Callable[P, None]:
    @functools.wraps(command)
    def prepared(*arguments: P.args, **options: P.kwargs) -> None:
        open_home()
        command(*arguments, **options)

    return prepared


def actor() -> str:
    return f"{getpass.getuser()} (command line)"
