"""The health page's checks, and those that are too slow for a page. It changes no table and upgrades nothing."""

from collections.abc import Iterator
from functools import partial

from django.db import DatabaseError, connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from connections import environment, upkeep
from connections.connectors.errors import Problem
from connections.models import Connection
from hivehub.upkeep import checks, schema
from hivehub.upkeep.checks import Finding, Verdict
from pipelines import library
from pipelines.models import Pipeline

# A worker whose clock is 30 seconds behind the scheduler's is given up for dead.
MOST_SKEW_SECONDS = 5


def examine(tests_connections: bool) -> Iterator[Finding]:
    try:
        yield (state := next(checks.findings([("Schema", _schema)])))
        if state.verdict != "ok":
            return
        slow = {"Integrity": _integrity} if connection.vendor == "sqlite" else {"Clock": _clock}
        yield from checks.findings(
            (slow | checks.QUICK | {"Connections": _connections, "Pipelines": _pipelines}).items()
        )
        tested = Connection.objects.all() if tests_connections else ()
        yield from checks.findings((f"Connection {saved}", partial(_test, saved)) for saved in tested)
    except DatabaseError as error:
        cause = str(error).strip().partition("\n")[0]
        yield Finding("Database", "problem", f"It cannot be read: {cause}. Check HIVEHUB_HOME and DATABASE_URL.")


def _schema() -> tuple[Verdict, str]:
    schema.refuse_newer(loader := MigrationLoader(connection))
    if not schema.applied(loader):
        return "problem", "The database is empty. Check HIVEHUB_HOME and DATABASE_URL, or start `hivehub serve`."
    if schema.is_outdated():
        return "problem", "The database is from an older HiveHub. Stop that one; the next command upgrades it."
    return "ok", "The database fits this version."


def _integrity() -> tuple[Verdict, str]:
    with connection.cursor() as cursor:
        [answer] = cursor.execute("PRAGMA quick_check(1)").fetchone()
    if answer != "ok":
        return "problem", f"SQLite's file is damaged. Restore a backup. {' '.join(answer.split())}"
    return "ok", "SQLite finds no damage."


def _clock() -> tuple[Verdict, str]:
    with connection.cursor() as cursor:
        cursor.execute("SELECT clock_timestamp()")
        skew = abs((cursor.fetchone()[0] - timezone.now()).total_seconds())
    if skew > MOST_SKEW_SECONDS:
        return "problem", f"This machine and PostgreSQL are {skew:,.0f} seconds apart. Run NTP on every machine."
    return "ok", "This machine agrees with PostgreSQL."


def _connections() -> tuple[Verdict, str]:
    faults = environment.complaints(connections := list(Connection.objects.all()))
    for saved in connections:
        try:
            saved.connector()
        except Problem as problem:
            faults.append(f"“{saved}”: {problem.message}")
    return ("problem", " ".join(faults[:5])) if faults else ("ok", f"{len(connections):,} are valid on this machine.")


def _pipelines() -> tuple[Verdict, str]:
    faults = []
    for pipeline in (pipelines := Pipeline.objects.select_related("current")):
        try:
            library.check(pipeline.definition.content)
        except Problem as problem:
            faults.append(f"“{pipeline}”: {problem.message}")
    return ("problem", " ".join(faults[:5])) if faults else ("ok", f"{len(pipelines):,} are valid.")


def _test(saved: Connection) -> tuple[Verdict, str]:
    from connections.connectors.masking import mask

    connector = saved.connector()
    try:
        upkeep.test(connector, lambda stages: None, None)
    except Problem as problem:
        return "problem", mask(problem.message, connector.secrets())
    return "ok", "Its Test passes from this machine."
