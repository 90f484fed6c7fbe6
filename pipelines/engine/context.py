"""A running Attempt's link to the database: its log, progress and heartbeat, and word that it should stop."""

import itertools
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cached_property
from typing import Any

from django import db
from django.db import transaction
from django.utils import timezone

from connections.connectors.base import Connector, Queryable
from connections.connectors.errors import Cancelled, Problem
from connections.connectors.masking import mask
from connections.connectors.monitor import Monitor
from connections.connectors.scripts import ScriptOptions
from connections.models import connector_named
from pipelines import durations, results
from pipelines.engine import leaving, rows, states
from pipelines.engine.seats import Seats
from pipelines.models import Attempt, LogChunk, Run
from pipelines.steps.base import NotYet
from pipelines.templating import scope
from pipelines.templating.rendering import Renderer

FLUSH_SECONDS = 0.2
BEAT_SECONDS = 5
LAST_LOOK = timedelta(seconds=5)
LARGEST_LOG = 256 << 20
# Pages read whole chunks.
ENTRIES_IN_A_CHUNK = 200
LONGEST_ENTRY = 200_000


class Superseded(Cancelled):
    """The Attempt was given up for dead, and another may have taken its place."""


class StepContext(Monitor):
    wants_server_log = True

    def __init__(self, attempt: Attempt) -> None:
        self.attempt, self.step_run, self.run = attempt, attempt.step_run, attempt.step_run.run
        self.limit = self.step_run.step.time_limit
        self.deadline = attempt.started_at + self.limit if attempt.started_at and self.limit else None
        self._must_finish = False
        self.can_hand_back = self.step_run.step.is_repeatable
        self._is_cancelled, self._is_superseded = self.run.cancel_requested, False
        self.seats = Seats(attempt)
        self._secrets: set[str] = set()
        self._is_first_look = not self.step_run.is_looking_again
        self._entries: list[tuple[bool, str]] = []
        self._changes: dict[str, Any] = {}
        self._logged = 0
        self._lock, self._flushing = threading.Lock(), threading.Lock()

    @property
    def must_finish(self) -> bool:
        """Set once publishing has begun, which nothing may cut short."""
        return self._must_finish

    @must_finish.setter
    def must_finish(self, value: bool) -> None:
        self._must_finish = value
        # The user's own statements may follow, and a new Attempt would run them again.
        self.can_hand_back &= not value

    @cached_property
    def renderer(self) -> Renderer:
        return Renderer(scope.names_for(self.step_run), self.hide)

    def connector[C: Connector](self, name: str, capability: type[C]) -> C:
        connector = connector_named(name, capability)
        self.hide(*connector.secrets())
        return connector

    def connections(self, connector: Connector, wanted: int) -> int:
        return self.seats.take(connector, wanted)

    def wait_for_connection(self, connector: Connector) -> None:
        while True:
            try:
                self.connections(connector, 1)
                return
            except NotYet as not_yet:
                self.check()
                time.sleep(not_yet.delay.total_seconds())

    def pace(self, connector: Connector, rows: int) -> None:
        self.seats.pace(connector, rows, self.check)

    def ask(self, connector: Queryable, script: str) -> results.StepResult:
        self.connections(connector, 1)
        return results.keep(connector.run_script(script, ScriptOptions(), results.LIMIT, self))

    def hide(self, *secrets: str) -> None:
        self._secrets = self._secrets | set(filter(None, secrets))

    def masked(self, text: str) -> str:
        # No database holds NUL or half a surrogate pair in text.
        return mask(text, self._secrets).replace("\0", "\\0").encode(errors="backslashreplace").decode()

    def log(self, text: str) -> None:
        self._add(False, f"{timezone.now():%H:%M:%S.%f}"[:-3] + f"Z {text}")

    def job_progress(self, fraction: float) -> None:
        self.show(phase=f"Hive's job is at {fraction:.0%}")

    def statement(self, text: str) -> None:
        self._add(True, text)

    def forget_repeated_look(self) -> None:
        """A sensor's log holds its first look and its last, not the thousands between."""
        with self._flushing, self._lock:
            if not self._is_first_look:
                self._entries.clear()

    def _add(self, is_statement: bool, text: str) -> None:
        text = self.masked(text)
        text = text if len(text) <= LONGEST_ENTRY else f"{text[:LONGEST_ENTRY]}… (cut here)"
        with self._lock:
            if self._logged <= LARGEST_LOG:
                self._logged += len(text)
                self._entries.append((is_statement, text))
                if self._logged > LARGEST_LOG:
                    self._entries.append((False, f"The log is over {LARGEST_LOG >> 20} MB; the rest is left out."))

    def show(self, **fields: Any) -> None:
        """Change the Attempt's progress fields, soon."""
        with self._lock:
            self._changes |= fields

    def notice(self, text: str) -> None:
        self.log(text)
        self.attempt.notices = [*self.attempt.notices, self.masked(text)]
        self.show(notices=self.attempt.notices)

    @property
    def is_late(self) -> bool:
        return bool(self.deadline and timezone.now() >= self.deadline)

    @property
    def _is_taking_last_look(self) -> bool:
        """A sensor wakes at its deadline, and may still find what it waited for."""
        return not self._is_first_look and timezone.now() - self.attempt.resumed_at < LAST_LOOK

    def timed_out(self, doing: str = "") -> Problem:
        limit = durations.in_words(self.limit.total_seconds()) if self.limit else ""
        return Problem(f"The Step timed out after {limit}{doing}. Find what is slow, or raise its “timeout”.")

    def check(self) -> None:
        if self._is_superseded:
            raise Superseded
        if self._is_cancelled and not self.must_finish:
            raise Cancelled
        if self.is_late and not self.must_finish and not self._is_taking_last_look:
            raise self.timed_out(" and was stopped")
        if not self.must_finish:
            leaving.check(self.can_hand_back)

    def check_now(self) -> None:
        """Inside a transaction, the answer stays true until it commits."""
        self._look()
        self.check()

    @transaction.atomic
    def hand_over(self, achieved: str) -> None:
        self.check_now()
        rows.change(self.step_run, handover=achieved)

    def _look(self) -> None:
        # Two threads look, and the one with the older answer must not undo the other's.
        if not states.is_running(self.attempt):
            self._is_superseded = True
        if rows.count(Run, "id = %s AND cancel_requested", self.run.id):
            self._is_cancelled = True

    def flush(self, beat: bool = False) -> None:
        with self._flushing:
            with self._lock:
                entries, changes = self._entries[:], self._changes.copy()
            if not (entries or changes or beat):
                return
            with transaction.atomic(savepoint=False):
                own = Attempt(id=self.attempt.id)
                if rows.change_if(own, "status = 'running'", heartbeat_at=timezone.now(), **changes):
                    LogChunk.objects.bulk_create(self._chunks(entries), batch_size=100)
                # Only then, so that a failed write loses nothing.
                transaction.on_commit(lambda: self._forget(len(entries), changes))

    def _forget(self, entries: int, changes: dict[str, Any]) -> None:
        with self._lock:
            del self._entries[:entries]
            self._changes = {k: v for k, v in self._changes.items() if k not in changes or changes[k] != v}

    def _chunks(self, entries: list[tuple[bool, str]]) -> Iterator[LogChunk]:
        for is_statement, group in itertools.groupby(entries, key=lambda entry: entry[0]):
            ending = ";\n\n" if is_statement else "\n"
            for batch in itertools.batched(group, ENTRIES_IN_A_CHUNK, strict=False):
                text = "".join(text.rstrip(ending) + ending for _, text in batch)
                yield LogChunk(attempt_id=self.attempt.id, run_id=self.run.id, is_statement=is_statement, text=text)

    @contextmanager
    def recording(self) -> Iterator[None]:
        stop = threading.Event()
        thread = threading.Thread(target=self._keep_recording, args=[stop], daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def _keep_recording(self, stop: threading.Event) -> None:
        rows.is_out_of_turn.set(True)  # so that no long transaction elsewhere makes this worker look dead
        last_beat = time.monotonic()
        while not stop.wait(FLUSH_SECONDS):
            try:
                self.flush(beat := time.monotonic() - last_beat > BEAT_SECONDS)
                last_beat = time.monotonic() if beat else last_beat
                self._look()
                self.seats.count_sharers()
            except db.Error:
                db.connection.close()  # the next round connects again
        db.connections.close_all()
