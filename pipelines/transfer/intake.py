"""The reading side of a transfer: its origins, each with its Watermark, as streams of screened rows."""

from collections import Counter, deque
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace

import pyarrow as pa

from connections.connectors.errors import Problem
from connections.connectors.files.source import FileSource
from connections.connectors.hive import types
from connections.connectors.hive.tables import HiveTable
from connections.connectors.monitor import Monitor
from connections.connectors.source import ALWAYS, EXTRA, NEVER, Reading, Source, Stream, drain
from pipelines.transfer.ledger import Ledger
from pipelines.transfer.planning import make_plan
from pipelines.transfer.recalling import recall
from pipelines.transfer.request import Origin, Request
from pipelines.transfer.screening import Rejects, Screen, conform
from pipelines.transfer.spool import Spool
from pipelines.transfer.supervisor import Supervisor
from pipelines.transfer.window import POSITION, Mark, Window

IS_NEW, FINGERPRINT = f"{EXTRA}new", f"{EXTRA}fingerprint "
SHARDS_AT_ONCE = 4
MOST_REMARKS = 10


class Feed:
    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.window: Window | None = None
        self.old = Mark()
        self.new: Mark | None = None
        self.is_quiet = False
        self.conditions: list[str] = []
        self.expected_rows: int | None = None


class Intake:
    """A lone origin stays open from the plan to its last row. Shards are opened as they are needed."""

    def __init__(
        self, request: Request, table: HiveTable | None, supervisor: Supervisor, ledger: Ledger | None = None
    ) -> None:
        request = replace(request, origins=[ledger.origin]) if ledger else request
        self._ledger = ledger
        self._request, self._supervisor, self._stack = request, supervisor, ExitStack()
        self.feeds = [Feed(origin) for origin in request.origins]
        self.rejects, self.zero_dates = Rejects(request.max_rejects), Counter[str]()
        # With `deletes`, the key of every row that the source has, where the rows read are only some of them.
        self.alive: Spool | None = None
        with ExitStack() as stack:
            for origin in request.origins:
                supervisor.connections(origin.connector, 1)
            self._lone: Source | None = stack.enter_context(request.origins[0].open())
            self.plan = make_plan(request, self._lone, table)
            self._columns = self._lone.columns
            if len(self.feeds) == 1:
                self._stack = stack.pop_all()
            else:
                self._lone = None

    def close(self) -> None:
        self._stack.close()

    @contextmanager
    def open(self, feed: Feed) -> Iterator[Source]:
        if self._lone:
            yield self._lone
            return
        try:
            with feed.origin.open() as source:
                self._match(source)
                yield source
        except Problem as problem:
            problem.message = f"Shard {feed.origin.name}: {problem.message}"
            raise

    def _match(self, shard: Source) -> None:
        first = {column.name: column for column in self._columns}
        for column in list(shard.columns):
            model = first.get(column.name)
            if model and model.source_type == column.source_type and model.type != column.type:
                shard.read_as_text(column.name)
        own = {column.name: column for column in shard.columns}
        for name in [*first, *own]:
            ours, theirs = own.get(name), first.get(name)
            if not (ours and theirs and (ours.type, ours.longest_text) == (theirs.type, theirs.longest_text)):
                here, there = (column.source_type if column else "missing" for column in (ours, theirs))
                raise Problem(
                    f"column “{name}” is {here} here, and {there} in {self.feeds[0].origin.name}. "
                    "Make the shards alike, or leave the column out."
                )

    def survey(self) -> None:
        """Looks at every origin before any is read."""
        for feed in self.feeds:
            with self.open(feed) as source:
                source.check_freshness()
                feed.expected_rows = source.estimated_rows
                if self._request.watermark:
                    self._open_window(feed, source)
                if isinstance(source, FileSource):
                    self._tell_of_files(source)

    def _tell_of_files(self, source: FileSource) -> None:
        if source.remark:
            self._supervisor.notice(source.remark)
        proposed = set(source.proposed)
        if columns := [column for column in self._columns if column.name in proposed]:
            named = ", ".join(f"{column.name} {column.source_type}" for column in columns)
            self._supervisor.notice(f"Types were proposed from the first rows: {named[:1000]}.")
        for column in [column for column in columns if column.remark][:MOST_REMARKS]:
            self._supervisor.notice(f"Column “{column.name}”: {column.remark}")

    @property
    def is_quiet(self) -> bool:
        return all(feed.is_quiet for feed in self.feeds)

    @property
    def expected_rows(self) -> int | None:
        estimates = [feed.expected_rows for feed in self.feeds]
        return None if None in estimates else sum(filter(None, estimates))

    def _open_window(self, feed: Feed, source: Source) -> None:
        request, monitor = self._request, self._supervisor
        feed.old = mark = recall(feed.origin, request, self.plan.table, monitor)
        gauge, forgets = source.gauge(request.watermark), request.mode == "upsert"
        everything = [column.name for column in self._columns]
        columns = everything if forgets else self.plan.source_key or everything
        if len(mark.rows) and not forgets:
            columns = mark.columns
            if not set(columns) <= set(everything) or gauge.shape(columns) != mark.shape:
                monitor.doubt(feed.origin, "a column by which it knows the rows already copied is gone, or changed")
        feed.window = window = Window(mark, gauge, columns, forgets, monitor)
        feed.conditions, feed.is_quiet = window.conditions, window.is_quiet
        if window.conditions:
            feed.expected_rows = window.expected_rows
            if not window.expected_rows and mark.floor is not None and not window.is_quiet:
                self._look_for_restart(feed, gauge.nth_newest(1, monitor), mark.floor)
        if feed.is_quiet and request.deletes:
            feed.is_quiet = self._keys_digest(source) == mark.keys_digest
        if feed.is_quiet:
            feed.new = window.next_mark(gauge)

    def _look_for_restart(self, feed: Feed, highest: int | None, floor: int) -> None:
        if highest is not None and highest < floor and feed.old.rows["is_present"].any():
            self._supervisor.doubt(feed.origin, "the source's values have fallen below it, as if it had been refilled")

    def _keys_digest(self, source: Source) -> list[int]:
        return list(source.gauge(self._request.watermark).tally(self.plan.source_key, ALWAYS, NEVER, self._supervisor))

    def marks(self, is_publishing: bool) -> dict[str, Mark]:
        marks = {feed.origin.name: feed.new for feed in self.feeds if feed.new}
        if not is_publishing:
            return marks
        return {name: replace(mark, batch=mark.batch + 1, is_vouched_for=False) for name, mark in marks.items()}

    @contextmanager
    def streams(self, screen: Screen, monitor: Monitor, cleanup: ExitStack) -> Iterator[list[Stream]]:
        if self._request.deletes and any(feed.conditions for feed in self.feeds):
            self.alive = cleanup.enter_context(closing(Spool()))
        if self._lone:
            with self._read(self.feeds[0], screen, monitor) as streams:
                yield streams
            return
        waiting = deque(feed for feed in self.feeds if self.alive or not feed.is_quiet)

        def shard_after_shard() -> Stream:
            for feed in drain(waiting):
                with self._read(feed, screen, monitor) as [stream]:
                    yield from stream

        connectors = {feed.origin.connector.name: feed.origin.connector for feed in self.feeds}
        at_once = min(monitor.connections(connector, SHARDS_AT_ONCE) for connector in connectors.values())
        yield [shard_after_shard() for _ in range(at_once)]

    @contextmanager
    def _read(self, feed: Feed, screen: Screen, monitor: Monitor) -> Iterator[list[Stream]]:
        request, window, received = self._request, feed.window, list[int]()

        def reject(reason: str, row: dict) -> None:
            received.append(1)
            self.rejects.add(reason, row)

        def screened(stream: Stream) -> Stream:
            with closing(stream):
                for batch in stream:
                    received.append(len(batch))
                    batch = screen(batch if self._lone else batch.select([*(c.name for c in self._columns), *extras]))
                    yield batch.append_column(IS_NEW, pa.array(window.sift(batch))) if window else batch

        with self.open(feed) as source:
            extras = dict(window.extras) if window else {}
            if isinstance(source, FileSource) and request.mode == "upsert" and not window:
                extras[POSITION] = source.file_order
            for m in self.plan.stored_mappings if request.verifies_fully else []:
                extras[FINGERPRINT + m.target.name] = source.fingerprint(m.source.name, types.arrow_type(m.target.type))
            expected = feed.expected_rows if feed.conditions else None
            reading = Reading(feed.conditions, extras, expected, reject if request.max_rejects else None)
            with source.streams(monitor, reading) as streams:
                yield list(map(screened, streams))
            self.zero_dates += source.zero_dates
            if request.verifies_fully:
                _check_count(source.count(monitor, feed.conditions), sum(received))
            if window:
                feed.new = window.next_mark(source.gauge(request.watermark))
                if request.deletes:
                    feed.new = replace(feed.new or feed.old, keys_digest=self._keys_digest(source))
            if self._ledger and isinstance(source, FileSource):
                feed.new = self._ledger.next_mark(source.files)
            if self.alive:
                self._read_keys(source, self.alive, monitor)

    def _read_keys(self, source: Source, spool: Spool, monitor: Monitor) -> None:
        mappings = self.plan.key_mappings
        for batch in source.stream_of(self.plan.source_key, monitor):
            monitor.check()
            keys = {m.target.name: conform(m, values)[0] for m, values in zip(mappings, batch.columns, strict=True)}
            spool.add(pa.record_batch(keys).drop_null())


def _check_count(counted: int, received: int) -> None:
    if counted != received:
        raise Problem(
            f"The source counts {counted:,} rows, but {received:,} arrived. Nothing was published. Try again."
        )
