"""Gets Django and the database ready for a command."""

import functools
import gc
import getpass
import os
from collections.abc import Callable

from connections.connectors.errors import Problem


def open_home() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hivehub.settings")
    # Imports make no garbage worth the time spent looking for it.
    gc.disable()
    import django
    from django.core.management import call_command
    from django.db import OperationalError, connection
    from django.db.migrations.executor import MigrationExecutor
    from filelock import FileLock

    from hivehub.home import home

    try:
        django.setup()
        with FileLock(home() / "migrate.lock"):
            migrator = MigrationExecutor(connection)
            if migrator.migration_plan(migrator.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0)
    except (OperationalError, OSError) as error:
        raise Problem("HiveHub cannot open its state. Check HIVEHUB_HOME and DATABASE_URL.", error) from None
    finally:
        gc.freeze()
        gc.enable()


def in_home[**P](command: Callable[P, None]) -> Callable[P, None]:
    @functools.wraps(command)
    def prepared(*arguments: P.args, **options: P.kwargs) -> None:
        open_home()
        command(*arguments, **options)

    return prepared


def actor() -> str:
    return f"{getpass.getuser()} (command line)"
