import re
from datetime import date
from decimal import Decimal

import psutil
import pytest

from pipelines.engine import commands
from tests.support.hub import log, run_here, sql, start, step, wait
from tests.support.waiting import until


def call(function, **options):
    return {"kind": "python", "function": function} | options


def test_a_function_gets_arguments_results_and_queries(hub):
    steps = {
        "price": sql("SELECT 1.10"),
        "step": call("reports.summarise", after="price", arguments={"factor": "{{ 3 }}"}),
    }
    run = hub.succeed(steps, params={"text": "O'Brien"}, day=date(2026, 3, 4))
    assert step(run).result.value == {"total": Decimal("3.30"), "echo": "O'Brien", "ds": "2026-03-04"}
    assert "Summarising" in log(run)


def test_it_sees_none_of_hivehubs_settings(hub):
    assert not [name for name in hub.value(call("reports.environment")) if "HIVEHUB" in name]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ("reports.fail", "ValueError: The figures do not add up"),
        ("reports.crash", "ended with status 3"),
        ("reports.nothing", "defines no function"),
        ("os.getcwd", "has no file"),
    ],
)
def test_a_failure_is_explained(hub, function, message):
    assert message in hub.fail(call(function))


def test_cancel_ends_its_process(hub):
    run = start(call("reports.linger"))
    pid = int(until(lambda: re.search(r"pid=(\d+)\.", log(run)))[1])
    commands.cancel(run, "tester")
    assert wait(run).status == "cancelled"
    assert not psutil.pid_exists(pid)


def test_it_is_off_until_the_administrator_names_a_folder(hub, settings):
    settings.PYTHON_FOLDER = ""
    assert "HIVEHUB_PYTHON_FOLDER" in run_here(call("reports.fail")).error
