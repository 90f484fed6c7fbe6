"""Each mode by each route, struck by seeded faults while a writer changes the source. `make faults` runs them all."""

import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from random import Random

import pytest
from django.utils import timezone

from hivehub import processes
from hivehub.home import home
from pipelines.engine import sweep
from pipelines.models import Installation, Leftover
from tests.faults import sources
from tests.faults.strikes import Strikes, finish
from tests.support.clusters import matrix
from tests.support.hub import SETTINGS, connect, copy, export, log, save, start, unique
from tests.support.waiting import until

MODES = {
    "replace": {},
    "append": {"watermark": "id"},
    "upsert": {"watermark": "at", "deletes": True},
    "replace_partitions": {},
}
ROUTES = {
    "own": {},
    "own partitions": {"partition_by": "part"},
    "orc": {"format": "orc"},
    "acid": {"transactional": True},
    "no storage": {"format": "text"},
}
CASES = [(mode, route) for mode in MODES for route in ROUTES if (mode, route) != ("replace_partitions", "own")]
CASES += [(mode, "into mysql") for mode in ("replace", "append", "upsert")]
USUAL_CASES = [("append", "own"), ("append", "into mysql")]
MOST_MISSES = 20
ROOT = {"PYTHONPATH": str(Path(__file__).parents[2])}


@pytest.fixture(scope="module")
def queue(hub):
    """Served by a worker of its own, with tripwires."""
    wired = [sys.executable, "-c", "import tests.faults.tripwire, hivehub.cli; hivehub.cli.main()"]
    argv = [*wired, "worker", "--queue", name := unique("q"), "--slots=2"]
    process = processes.Program("The worker", argv, home() / "faults.log", SETTINGS | ROOT).start()
    yield name
    processes.stop([process])


@pytest.fixture(scope="module")
def tally():
    yield (struck := Counter())
    print(f"\n{struck.total()} faults were survived:", *(f"{n:4} {kind}" for kind, n in struck.items()), sep="\n")


@pytest.mark.parametrize(("mode", "route"), [case if case in USUAL_CASES else matrix(*case) for case in CASES])
def test_the_target_equals_the_source(request, mysql, hive, sandbox, queue, tally, table, mode, route):
    seed, is_outbound = request.config.getoption("--fault-seed"), route == "into mysql"
    chance = Random(f"{seed} {mode} {route}")
    source = (
        sources.HiveSource(Random(chance.random()), hive, table)
        if is_outbound
        else sources.MySQLSource(Random(chance.random()), mysql, table, only_grows=mode == "append")
    )

    def target_rows():
        return sorted((mysql if is_outbound else hive)(f"SELECT id, v, part FROM {table}"))

    def after(before, state):
        if not is_outbound or mode == "replace":
            return state
        return sorted(before + state if mode == "append" else {row[0]: row for row in before + state}.values())

    with closing(source), Strikes(chance, sandbox, table, is_outbound) as strikes:
        pipeline = save(_transfer(sandbox, strikes, mode, route) | {"queue": queue, "retries": 1})
        earlier = _staging(hive, sandbox)
        for _ in range(2):
            with source.busy():
                strikes.rehearse(pipeline)
        kinds = list(strikes.every_kind().items())
        if not request.config.getoption("--every-fault"):
            kinds = [kinds[(CASES.index((mode, route)) * 7 + seed) % len(kinds)]]
        for kind, strike in kinds:
            for _ in range(MOST_MISSES):
                before = target_rows()
                with source.busy() as states:
                    run = strike()
                is_exact = target_rows() in (after(before, state) for state in states)
                assert is_exact, f"{kind}: the target is no state that the source was in.\n{run and log(run)}"
                if run:
                    break
            assert run, f"{kind}: every Run ended before the blow."
            _assert_no_staging(hive, sandbox, table, earlier)
            tally[kind] += 1
        before = target_rows()
        finish(start(pipeline))
        assert target_rows() == after(before, source.state())
        _assert_no_staging(hive, sandbox, table, earlier)


def _transfer(sandbox, strikes, mode, route):
    storage = {} if route == "no storage" else {"storage": "storage_default"}
    login = f"root:{sandbox.password}@127.0.0.1:{strikes.mysql.port}"
    in_mysql = {"table": strikes.table, "connection": connect(f"mysql://{login}?ssl_mode=DISABLED")}
    in_hive = {"table": strikes.table, "connection": connect(f"hiveserver2://127.0.0.1:{strikes.hive.port}", **storage)}
    if route == "into mysql":
        return export(in_hive, in_mysql, mode=mode, **({"key": "id"} if mode == "upsert" else {}))
    partitions = {"partition_by": "part"} if mode == "replace_partitions" else {}
    return copy(in_mysql, in_hive | ROUTES[route] | partitions, mode=mode, **MODES[mode])


def _staging(hive, sandbox):
    return hive.staging_tables() | set((sandbox.subfolder("storage") / Installation.own_name()).glob("*/*"))


def _assert_no_staging(hive, sandbox, table, earlier):
    leftovers = Leftover.objects.filter(target__identity__endswith=f" {table}")
    leftovers.update(keep_until=timezone.now())
    until(lambda: sweep.sweep() or not leftovers.exists())
    partitions = hive.partitions(table) if "Partition Information" in str(hive.facts(table)) else []
    in_use = {
        hive.folder(table),
        *(hive.folder(table, "PARTITION ({}='{}')".format(*p.split("="))) for p in partitions),
    }
    assert _staging(hive, sandbox) - earlier <= in_use
