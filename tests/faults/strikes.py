"""The faults. Each starts a Run, strikes it, and returns it, or None if the Run had ended before the blow."""

import re
import time
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import partial

import psutil
from django.db import transaction
from django.utils import timezone

from hivehub import processes
from hivehub.home import home
from pipelines.engine import scheduler
from pipelines.models import Attempt
from tests.faults import tripwire
from tests.support import fakes
from tests.support.hub import log, start, step
from tests.support.waiting import until

# Field 2 of Thrift's TGetOperationStatusResp, with the value FINISHED_STATE.
HIVE_HAS_FINISHED = b"\x08\x00\x02\x00\x00\x00\x02"


class Line:
    """A relay to one server, which can cut the connection once."""

    def __init__(self, stack, port):
        self.messages, self.cuts_at = 0, None
        self.port = stack.enter_context(
            fakes.relay(port, partial(self._passes, is_reply=False), partial(self._passes, is_reply=True))
        ).port

    def _passes(self, data, is_reply):
        self.messages += 1
        if self.cuts_at and self.cuts_at(data, is_reply):
            self.cuts_at = None
            return False
        return True


class Strikes(ExitStack):
    def __init__(self, chance, sandbox, table, is_outbound):
        super().__init__()
        self.chance, self.table, self.is_outbound = chance, table, is_outbound
        self.mysql, self.hive = Line(self, sandbox.port("mysql")), Line(self, sandbox.port("hiveserver2"))
        self.boundaries = tripwire.INTO_MYSQL if is_outbound else tripwire.INTO_HIVE

    def every_kind(self):
        return {
            **{f"kill at “{boundary}”": partial(self.kill, boundary) for boundary in self.boundaries},
            "kill at a random moment": self.kill,
            "pause at a boundary": lambda: self.pause(self.chance.choice(self.boundaries)),
            "pause at a random moment": self.pause,
            "cut MySQL": partial(self.cut, self.mysql),
            "cut HiveServer2": partial(self.cut, self.hive),
            "cut between commit and reply": self.lose_the_reply,
            "restart Redis": self.restart_redis,
        }

    def rehearse(self, pipeline):
        """A Run with no fault shows how many moments there are to choose from."""
        self.pipeline, self.mysql.messages, self.hive.messages = pipeline, 0, 0
        run = finish(start(pipeline))
        self.seconds, self.messages = run.seconds, {line: line.messages for line in (self.mysql, self.hive)}

    @contextmanager
    def _caught(self, boundary):
        """Yields the Run, and its worker if that is still on it. A worker stopped while it holds SQLite's lock
        would stop all of HiveHub, so the lock is held here meanwhile."""
        if boundary:
            tripwire.wire(boundary).touch()
        run = start(self.pipeline)
        attempt = until(lambda: step(run).attempt)
        if boundary:
            until(lambda: tripwire.halted().exists() or not step(run).is_active)
            assert tripwire.halted().exists(), log(run)
        else:
            time.sleep(self.chance.uniform(0, self.seconds))
        with transaction.atomic():
            worker = psutil.Process(int(attempt.worker.rpartition(":")[2]))
            yield run, worker if step(run).is_active else None
        tripwire.halted().unlink(missing_ok=True)

    def kill(self, boundary=None):
        with self._caught(boundary) as (run, worker):
            if worker:
                worker.kill()
        return worker and finish(_give_up_on(run))

    def pause(self, boundary=None):
        with self._caught(boundary) as (run, worker):
            if not worker:
                return None
            worker.suspend()
            until(lambda: all(psutil.Process(t.id).status() == psutil.STATUS_STOPPED for t in worker.threads()))
        tripwire.idle(worker.pid).unlink(missing_ok=True)
        try:
            return finish(_give_up_on(run))
        finally:
            worker.resume()
            until(tripwire.idle(worker.pid).exists)

    def cut(self, line):
        last = line.messages + self.chance.randint(1, self.messages[line])
        return self._with_cut(line, lambda data, is_reply: line.messages >= last)

    def lose_the_reply(self):
        quoted = "`{}`.`{}`".format(*self.table.split("."))
        change = f"(ALTER TABLE|MERGE INTO|INTO TABLE|OVERWRITE TABLE) {quoted}"
        line, request, reply = (
            (self.mysql, "\x03COMMIT", b"") if self.is_outbound else (self.hive, change, HIVE_HAS_FINISHED)
        )
        sent = []

        def is_that_reply(data, is_reply):
            sent.extend(re.findall(request.encode(), data))
            return is_reply and sent and reply in data

        return self._with_cut(line, is_that_reply)

    def _with_cut(self, line, is_the_moment):
        line.cuts_at = is_the_moment
        run = finish(start(self.pipeline))
        was_cut, line.cuts_at = line.cuts_at is None, None
        return run if was_cut else None

    def restart_redis(self):
        """It keeps nothing on disk, and `hivehub serve` starts it again."""
        redis = processes.recall(home() / "processes/Redis")
        if self.chance.random() < 0.5:
            redis.kill()
            return finish(start(self.pipeline))
        with self._caught(self.chance.choice(self.boundaries)) as (run, _):
            redis.kill()
        return finish(run)


def _give_up_on(run):
    """Spares the test the half minute for which a silent worker is waited."""
    with transaction.atomic():
        Attempt.objects.filter(step_run__run=run).update(heartbeat_at=timezone.now() - timedelta(hours=1))
        scheduler.reap()
    return run


def finish(run):
    def has_ended():
        run.step_runs.filter(waits_for="time", due_at__gt=timezone.now()).update(due_at=timezone.now())
        return run.refresh_from_db() or not run.is_active

    until(has_ended, 180)
    assert run.status == "succeeded", f"{run.error}\n{log(run)}"
    return run
