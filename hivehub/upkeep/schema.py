"""The database's tables as its migrations left them, which may be older than the models."""

from importlib.metadata import version

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from connections.connectors.errors import Problem

type Migration = tuple[str, str]


def applied(loader: MigrationLoader) -> list[Migration]:
    return sorted(key for key in loader.applied_migrations if key[0] in loader.migrated_apps)


def unknown(loader: MigrationLoader, migrations: list[Migration]) -> list[str]:
    """Those that only a newer HiveHub has."""
    known = {*loader.disk_migrations, *(key for one in loader.disk_migrations.values() for key in one.replaces)}
    return [f"{app}.{name}" for app, name in migrations if app in loader.migrated_apps and (app, name) not in known]


def refuse_newer(loader: MigrationLoader) -> None:
    if newer := unknown(loader, applied(loader)):
        raise Problem(
            f"A newer HiveHub has upgraded this database ({newer[-1]}), and this one ({version('hivehub')}) could "
            "damage it. Install the newer one, or restore a backup from before the upgrade into an empty home."
        )


def models_at(loader: MigrationLoader, migrations: list[Migration]) -> list[type[Model]]:
    nodes = [key for key in migrations if key in loader.graph.nodes]
    found = loader.project_state(nodes).apps.get_models(include_auto_created=True)
    return [model for model in found if model._meta.managed and not model._meta.proxy]


def is_outdated() -> bool:
    migrator = MigrationExecutor(connection)
    return bool(migrator.migration_plan(migrator.loader.graph.leaf_nodes()))
