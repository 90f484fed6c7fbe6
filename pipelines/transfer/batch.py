"""Writes a transfer's rows to staging, and verifies them there."""

import os
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from connections.connectors.errors import Problem
from connections.connectors.hive import fingerprints, hql
from connections.connectors.hive.quoting import TableName
from connections.connectors.partitions import Partition
from connections.connectors.source import Stream
from pipelines.transfer import keys, partitioning, sink
from pipelines.transfer.comparing import text_in_hive
from pipelines.transfer.copying import Copy
from pipelines.transfer.extremes import Extremes, compare
from pipelines.transfer.formats import FormatCheck
from pipelines.transfer.intake import FINGERPRINT, IS_NEW, Intake
from pipelines.transfer.intent import Receipt
from pipelines.transfer.screening import Screen
from pipelines.transfer.spool import Spool
from pipelines.transfer.staging import FolderStaging, Staging, drop_quietly
from pipelines.transfer.supervisor import Counts
from pipelines.transfer.workspace import Workspace


@dataclass
class Part:
    """The rows for the table, or for one of its partitions. Where Hive copies them in, they have no folder."""

    partition: Partition
    folder: str = ""
    rows: int = 0
    raw_bytes: int = 0


@dataclass
class Batch:
    receipt: Receipt
    parts: list[Part]
    needs_rehearsal: bool = False
    settings: dict[str, str] = field(default_factory=dict)


class Stage:
    def __init__(self, intake: Intake, workspace: Workspace) -> None:
        plan = self._plan = intake.plan
        self._intake, self._workspace, self._supervisor = intake, workspace, workspace.supervisor
        self._extremes = Extremes(plan.stored_schema)
        self._format = FormatCheck(plan)
        self._is_read_back = False
        self._sums: list[Counter[str]] = []
        self._sizes: list[tuple[partitioning.Values, int]] = []
        self._partitions: set[partitioning.Values] = set() if plan.dynamic else {()}
        self._folders: dict[partitioning.Values, FolderStaging] = {}
        self._by_partition = workspace.enter_context(closing(Spool())) if plan.moves and plan.dynamic else None
        # For Hive to copy from, where the table is not HiveHub's own.
        self.table = None if plan.moves else workspace.new_table(plan.schema)

    def fill(self) -> None:
        plan, intake, supervisor = self._plan, self._intake, self._supervisor
        supervisor.phase("copying")
        if plan.moves and not plan.dynamic:
            self._open_folders()
        self._copy = copy = Copy(supervisor, intake.expected_rows)
        with intake.streams(Screen(plan, self._format, intake.rejects), copy, self._workspace) as streams:
            if plan.request.mode == "upsert" and not plan.is_key_unique:
                streams = [self._newest(streams)]
            self._reading = [threading.Event() for _ in streams]
            copy.each(self._write, list(zip(streams, self._reading, strict=True)), meanwhile=self._read_back_early)
        intake.close()
        if self._by_partition:
            self._open_folders()
            copy.each(self._write_partition, list(self._folders), min(os.cpu_count() or 1, 4))
        for column, count in intake.zero_dates.items():
            supervisor.notice(f"Column “{column}” holds {count:,} all-zero date(s), which arrive as NULL.")

    def _open_folders(self) -> None:
        ordered = sorted(self._partitions)
        folders = self._workspace.new_folders(list(map(self._plan.partition, ordered)))
        for values, folder in zip(ordered, folders, strict=True):
            self._folders[values] = self._workspace.files_in(folder, self._plan.stored_schema)

    def _newest(self, streams: list[Stream]) -> Stream:
        spool = self._workspace.enter_context(closing(Spool()))

        def set_aside(stream: Stream) -> None:
            with closing(stream):
                for batch in stream:
                    self._copy.check()
                    spool.add(batch)

        self._copy.each(set_aside, streams)
        return (batch for batch in keys.newest_of_each(spool, self._plan.key))

    def _read_back_early(self) -> None:
        """While the last uploads end."""
        if isinstance(self.table or self._folders.get(()), FolderStaging):
            for has_ended in self._reading:
                while not has_ended.wait(0.1):
                    self._copy.check()
            if self._copy.read:
                self._read_back()

    def _write(self, job: tuple[Stream, threading.Event]) -> None:
        (stream, has_ended), plan, staging = job, self._plan, self.table or self._folders.get(())

        def observed() -> Iterator[pa.Table]:
            yield from map(self._observed, groups)
            has_ended.set()

        with closing(stream):
            groups = sink.row_groups(map(self._counted, stream), (staging or FolderStaging).row_group_bytes)
            if staging:
                sink.write_files(observed(), staging, self._copy.add)
                return
            assert self._by_partition
            for group in groups:
                self._extremes.observe(group)
                for values, rows in partitioning.split(group, plan.dynamic_names):
                    self._note([values])
                    self._by_partition.add(rows, values)

    def _counted(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        self._copy.check()
        names = batch.schema.names
        if IS_NEW in names and batch[IS_NEW].false_count:
            batch = batch.filter(batch[IS_NEW])
        self._sums.append(
            Counter({n: pc.sum(batch[n], min_count=0).as_py() for n in names if n.startswith(FINGERPRINT)})
        )
        self._copy.add(read=len(batch))
        return batch if names == self._plan.schema.names else batch.select(self._plan.schema.names)

    def _observed(self, group: pa.Table) -> pa.Table:
        self._extremes.observe(group)
        self._sizes.append(((), group.get_total_buffer_size()))
        if self._plan.dynamic:
            self._note(partitioning.partitions_in(group, self._plan.dynamic_names))
        return group

    def _note(self, partitions: list[partitioning.Values]) -> None:
        self._partitions.update(partitions)
        if len(self._partitions) > partitioning.MOST_PARTITIONS:
            raise Problem(
                f"The rows fall into more than {partitioning.MOST_PARTITIONS:,} partitions, which is the limit of "
                "one Run. Partition by something coarser, or copy a part at a time with “where”."
            )

    def _write_partition(self, values: partitioning.Values) -> None:
        def groups() -> Iterator[pa.Table]:
            assert self._by_partition
            for group in sink.row_groups(self._by_partition.batches(values), FolderStaging.row_group_bytes):
                self._copy.check()
                self._sizes.append((values, group.get_total_buffer_size()))
                yield group

        sink.write_files(groups(), self._folders[values], self._copy.add)

    def verify(self) -> Batch:
        plan, copy, supervisor, rejects = self._plan, self._copy, self._supervisor, self._intake.rejects.rows
        supervisor.phase("verifying")
        sizes = Counter[partitioning.Values]()
        for values, size in self._sizes:
            sizes[values] += size
        parts = [Part(plan.partition(v), f.folder, f.stored_rows(), sizes[v]) for v, f in self._folders.items()]
        rows = sum(part.rows for part in parts)
        if self.table:
            parts, rows = [Part(plan.partition(v)) for v in sorted(self._partitions)], self.table.stored_rows()
        supervisor.count(Counts(None, copy.read + len(rejects), copy.written, rows))
        if not copy.read == copy.written == rows:
            raise Problem(
                f"{copy.read:,} rows were read and {copy.written:,} written, but the stored files hold "
                f"{rows:,}. Nothing was published. Check the storage, then try again."
            )
        if rows:
            self._read_back()
            supervisor.log(f"The files hold {rows:,} row(s), and Hive read back each column's extremes exactly.")
        if rows and plan.request.verifies_fully:
            self._compare_fingerprints(rows)
        settings = {} if plan.moves else self._format.settings(self._extremes)
        return Batch(Receipt(rows, rejects), parts, self._format.needs_rehearsal and bool(rows), settings)

    def _read_back(self) -> None:
        if not self._is_read_back:
            sample = self._extremes.sample()
            compare(sample, self._workspace.read_back(sample, self.table))
            self._is_read_back = True

    def _compare_fingerprints(self, rows: int) -> None:
        mappings, ours = self._plan.stored_mappings, sum(self._sums, Counter[str]())
        sums = [f"SUM({fingerprints.of(text_in_hive(m.target, m.source))})" for m in mappings]
        statement = hql.select(self._whole_table(), what=", ".join(["COUNT(*)", *sums]))
        [(count, *theirs)] = self._workspace.session.execute(statement, self._supervisor)
        names = [m.target.name for m in mappings]
        differing = [f"“{n}”" for n, total in zip(names, theirs, strict=True) if total != ours[FINGERPRINT + n]]
        if count != rows or differing:
            what = f"{count:,} rows, not {rows:,}" if count != rows else f"other values in {', '.join(differing)}"
            raise Problem(
                f"In the staged files Hive finds {what}. Nothing was published. Check the storage, then try again."
            )
        self._supervisor.log("The source and Hive agree on the count, and on each column's fingerprint.")

    def _whole_table(self) -> TableName:
        if lone := self._folders.get(()):
            self._workspace.declare(lone)
            self._workspace.callback(drop_quietly, self._workspace.session, lone.table)
            return lone.table
        staging: Staging = self.table or self._workspace.new_table(self._plan.stored_schema)
        if isinstance(staging, FolderStaging):
            for part in self._folders.values():
                staging.add_copies(self._workspace.storage.files(part.folder))
        self._workspace.declare(staging)
        return staging.table
