"""Counts and logs each Run and Attempt as it ends. The totals are rows, so every process reports the same ones."""

import logging
from functools import partial
from typing import Any

from django.db import connection, transaction

from pipelines.engine import rows
from pipelines.models import Attempt, Run, Status, StepRun

logger = logging.getLogger(__name__)


def on_run_ended(run: Run, **signal: object) -> None:
    assert run.ended_at
    seconds = run.seconds or 0
    success = {"last_success": run.ended_at.timestamp()} if run.status == Status.SUCCEEDED else {}
    _add(run, {str(run.status): 1, "seconds": seconds}, last_status=str(run.status), **success)
    _log(run, str(run), run, trigger=run.trigger)


def on_attempt_ended(attempt: Attempt, step_run: StepRun, **signal: object) -> None:
    if attempt.is_active:  # a sensor between two looks
        return
    written = None
    if attempt.status == Status.FAILED:
        _add(step_run.run, {"failed_attempts": 1})
    # The Attempt in hand is from before it counted anything.
    elif attempt.status == Status.SUCCEEDED and (written := rows.get(Attempt, attempt.id).rows_written):
        _add(step_run.run, {"rows_written": written})
    facts = {"step": str(step_run), "attempt": attempt.number, "rows_written": written}
    _log(step_run.run, f"{attempt} at “{step_run}” in {step_run.run}", attempt, **facts)


def _add(run: Run, amounts: dict[str, float], **latest: Any) -> None:
    values = amounts | latest
    changes = [f"{name} = tally.{name} + excluded.{name}" for name in amounts]
    changes += [f"{name} = excluded.{name}" for name in latest]
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO pipelines_tally AS tally (pipeline_id, {', '.join(values)}) "
            f"VALUES (%s{', %s' * len(values)}) ON CONFLICT (pipeline_id) DO UPDATE SET {', '.join(changes)}",
            [run.pipeline_id, *values.values()],
        )


def _log(run: Run, subject: str, ended: Run | Attempt, **more: Any) -> None:
    if logger.isEnabledFor(logging.INFO):
        name, status = run.version.definition.pipeline, str(ended.status)
        facts = {"pipeline": name, "run": run.id, "status": status, "seconds": ended.seconds} | more
        facts["error"] = ended.cause or None
        transaction.on_commit(partial(logger.info, "%s of %s: %s", subject, name, status, extra={"facts": facts}))
