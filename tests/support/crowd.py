"""A home after long use: many Pipelines, with their Runs, loads and logs written straight into the database."""

import re
from datetime import timedelta

from django.db import connection, transaction
from django.db.models import Max, OuterRef
from django.utils import timezone

from pipelines.lineage import backlog
from pipelines.models import Attempt, Load, LogChunk, Run, StepRun, Table
from tests.support.hub import copy, hql, save, unique, value
from tests.support.waiting import until

STEPS = ("copy", "check", "sum", "count")
EVERY = timedelta(hours=3)


def fill(pipelines=1000, runs=250):
    """Each Run has four StepRuns, and one in twenty failed. Needs the demo's Connections. Returns the Pipelines."""
    database = unique("crowd")
    with transaction.atomic():
        made = [_pipeline(database, number) for number in range(pipelines)]
    until(lambda: backlog.trace() or not backlog.pipelines().exists(), 600)
    with transaction.atomic():
        first = Run.objects.aggregate(last=Max("id", default=0))["last"] + 1
        _add_runs(made, runs)
        _add_steps(first)
        _add_loads(first)
    if connection.vendor == "postgresql":  # as autovacuum soon would
        _execute("ANALYZE")
    return made


def _pipeline(database, number):
    raw = f"{database}.raw_{number}"
    steps = {
        "copy": copy(f"shop.table_{number}", raw),
        "check": {"kind": "check", "connection": "hiveserver2_default", "table": raw, "min_rows": 1, "after": "copy"},
        "sum": hql(
            f"INSERT INTO {raw}_sums SELECT COUNT(*) FROM {raw} JOIN {database}.raw_0 USING (id)", after="check"
        ),
        "count": value("steps.copy.rows_verified", after="sum"),
    }
    return save(steps, schedule="0 3 29 2 *", tags=[f"team_{number % 10}"], description=f"Copies table {number}.")


def _add_runs(pipelines, count):
    now, stored = timezone.now(), connection.ops.adapt_datetimefield_value
    rows = []
    for age in range(count, 0, -1):
        for place, pipeline in enumerate(pipelines):
            start = now - EVERY * (age - place / len(pipelines)) - timedelta(minutes=5)
            status = "failed" if (age + place) % 20 == 2 else "succeeded"
            times = [stored(start)] * 4 + [stored(start + timedelta(seconds=40))]
            rows.append((pipeline.id, pipeline.current_id, status, "schedule", *times))
    times = ("created_at", "started_at", "interval_start", "interval_end", "ended_at")
    sql, defaults = _insert(Run, **dict.fromkeys(("pipeline", "version", "status", "trigger", *times), "%s"))
    with connection.cursor() as cursor:
        cursor.executemany(sql, [(*row, *defaults) for row in rows])


def _add_steps(first_run):
    names = " UNION ALL ".join(f"SELECT '{name}' AS name" for name in STEPS)
    same = {name: f"r.{name}" for name in ("status", "started_at", "ended_at")}
    source = f"FROM pipelines_run r CROSS JOIN ({names}) n WHERE r.id >= {first_run}"
    _execute(*_insert(StepRun, source, run="r.id", name="n.name", queue="'default'", **same))
    _add_attempts(first_run)


def _add_attempts(first_run):
    source = f"FROM pipelines_steprun s JOIN pipelines_run r ON r.id = s.run_id WHERE s.run_id >= {first_run}"
    facts = {name: f"s.{name}" for name in ("status", "started_at", "ended_at")}
    facts |= dict.fromkeys(("heartbeat_at", "resumed_at"), "s.started_at")
    facts |= dict.fromkeys(("rows_read", "rows_written", "rows_verified"), "CASE WHEN s.name = 'copy' THEN 1000 END")
    _execute(*_insert(Attempt, source, step_run="s.id", version="r.version_id", number="1", is_traced="TRUE", **facts))
    _execute(
        "UPDATE pipelines_steprun SET attempt_id = "
        f"(SELECT id FROM pipelines_attempt WHERE step_run_id = pipelines_steprun.id) WHERE run_id >= {first_run}"
    )


def _add_loads(first_run):
    source = (
        "FROM pipelines_run r JOIN pipelines_link l ON l.pipeline_id = r.pipeline_id AND l.step = 'copy' "
        f"WHERE r.id >= {first_run}"
    )
    facts = dict.fromkeys(("rows", "total"), "CASE WHEN r.id %% 997 = 0 THEN 3 ELSE 1000 + r.id %% 97 END")
    facts |= {"table": "l.table_id", "pipeline": "r.pipeline_id", "run": "r.id", "step": "l.step", "at": "r.ended_at"}
    _execute(*_insert(Load, source, how="'replace'", usual_rows="1048", is_flagged="r.id %% 997 = 0", **facts))
    Table.objects.update(last_load=Load.objects.filter(table=OuterRef("id")).values("id")[:1])


def wide_run(items):
    """An ended Run of one Step with that many items."""
    pipeline, now = save(value("item", for_each=f"range({items})")), timezone.now()
    times = {"status": "succeeded", "started_at": now, "ended_at": now}
    with transaction.atomic():
        run = pipeline.runs.create(
            version=pipeline.version, trigger="manual", created_at=now, interval_start=now, interval_end=now, **times
        )
        parent = run.step_runs.create(name="step", **times)
        StepRun.objects.bulk_create(
            StepRun(run=run, name="step", parent=parent, key=str(key), packed_item=str(key), **times)
            for key in range(items)
        )
        _add_attempts(run.id)
    return run


def add_log(run, lines, in_a_chunk=200):
    """Spread evenly over the Run's Attempts. Each line holds its number."""
    attempts = list(Attempt.objects.filter(step_run__run=run).order_by("id").values_list("id", flat=True))

    def chunk(first):
        numbers = range(first, min(first + in_a_chunk, lines))
        text = "".join(f"02:00:00.000Z INFO  : line {number} of a job that has much to say\n" for number in numbers)
        return LogChunk(run=run, attempt_id=attempts[first * len(attempts) // lines], text=text)

    LogChunk.objects.bulk_create(map(chunk, range(0, lines, in_a_chunk)), batch_size=500)


def _insert(model, source="", **expressions):
    """Returns SQL, and the defaults of the other fields as its last values."""
    fields = [model._meta.get_field(name) for name in expressions]
    others = [field for field in model._meta.concrete_fields if field not in fields and not field.primary_key]
    others = [field for field in others if field.get_default() is not None]
    columns = ", ".join(f'"{field.column}"' for field in [*fields, *others])
    values = ", ".join([*expressions.values(), *["%s"] * len(others)])
    rows = f"SELECT {values} {source}" if source else f"VALUES ({values})"
    defaults = [field.get_db_prep_save(field.get_default(), connection) for field in others]
    return f"INSERT INTO {model._meta.db_table} ({columns}) {rows}", defaults


def _execute(sql, values=None):
    with connection.cursor() as cursor:
        cursor.execute(sql, values)


def lists(pipeline):
    """By name, the paths of the pages and API lists that show much."""
    own, run = pipeline.get_absolute_url(), pipeline.runs.first()
    table = Table.objects.get(links__pipeline=pipeline, links__step="copy")
    today = f"{timezone.now():%Y-%m-%d}"
    pages = {
        "Overview": "/",
        "Pipelines": "/pipelines/",
        "Pipelines, searched": "/pipelines/?q=copies+table",
        "Pipelines of a tag": "/pipelines/?tag=team_0",
        "A Pipeline": own,
        **{f"A Pipeline's {tab}": f"{own}?tab={tab}" for tab in ("graph", "tables", "figures", "yaml")},
        "A Pipeline's versions": f"{own}versions/",
        "Runs": "/runs/",
        "Runs, the last page": "/runs/?page=999999",
        "Runs that succeeded": "/runs/?status=succeeded",
        "Runs that failed in 24 h": "/runs/?status=failed&hours=24",
        "Runs by hand": "/runs/?trigger=manual",
        "Runs of a Pipeline": f"/runs/?pipeline={pipeline}",
        "Runs of a Connection": "/runs/?connection=mysql_default",
        "Runs of some days": f"/runs/?since=2020-01-01&until={today}",
        "A Run": run.get_absolute_url(),
        "Tables": "/tables/",
        "Tables with unusual loads": "/tables/?show=unusual",
        "Tables that are only read": "/tables/?show=read",
        "A table that every Pipeline reads": table.get_absolute_url(),
        "Search": "/search/?q=raw",
        "Connections": "/connections/",
        "Health": "/health/",
        "Settings": "/settings/",
        "Audit log": "/people/audit/",
    }
    api = ["pipelines", f"pipelines/{pipeline}/versions", "connections", "watermarks", "variables", "pools", "audit"]
    api += ["runs", "runs?status=succeeded", "runs?status=failed", f"runs?pipeline={pipeline}"]
    api += ["tables", f"tables/{table.id}/links", f"tables/{table.id}/loads"]
    api += [f"runs/{run.id}", f"runs/{run.id}/attempts", f"runs/{run.id}/logs"]
    return pages | {re.sub(r"/\d+", "/ID", f"API: {p}".replace(pipeline.name, "NAME")): f"/api/v1/{p}" for p in api}
