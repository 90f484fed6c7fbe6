"""Either database keeps whatever a Step or a person gives it."""

from accounts.models import AuditEvent, audit
from pipelines.engine import commands
from pipelines.models import Run
from tests.support.hub import log, save, sql, step, unique, value, wait


def test_parameters_come_back_as_they_were_given(hub):
    given = {"z": "a\0b", "rows": [{"second": 1e22, "a": 2**70}]}
    pipeline = save(value("[params.z, params.rows[0] | list]"), params={"z": "", "rows": []})
    run = wait(commands.start(pipeline, "tester", given))
    assert repr(Run.objects.get(id=run.id).params) == repr(given)
    assert step(run).result.value == ["a\0b", ["second", "a"]]


def test_nul_in_a_result_and_in_an_error(hub):
    run = hub.run(
        {
            "read": sql("SELECT CONCAT('a', CHAR(0 USING utf8mb4), 'b')"),
            "fail": sql("SELECT missing, '{{ steps.read.value }}'", after="read"),
        }
    )
    assert (step(run, "read").result.value, run.status) == ("a\0b", "failed")
    assert "missing" in log(run) and "error of its own" not in run.error


def test_long_names_are_not_cut_and_nul_finds_nothing(web):
    audit(actor := unique("x" * 500), "tried", "a\0b")
    assert AuditEvent.objects.get(actor=actor).subject in ("a\0b", "a␀b")
    assert web.get("/pipelines/a%00b/").status_code == web.get("/pipelines/ab/").status_code
