"""Carries the rows of HiveHub's own table over into a fresh folder, for an upsert, a wider type or compaction."""

import sys
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from connections.connectors.errors import Problem
from connections.connectors.partitions import Partition
from pipelines.transfer import sink
from pipelines.transfer.plan import Plan, schema_of
from pipelines.transfer.staging import OWN_FILE, FolderStaging
from pipelines.transfer.workspace import Workspace

SMALL_FILE_BYTES = 16 << 20
MOST_SMALL_FILES = 50
BATCH_BYTES = 4 << 20
# Well below the 5 GB that S3 copies in one call.
LARGEST_JOINED_BYTES = 2 << 30
Staleness = Callable[[pa.RecordBatch], NDArray[np.bool_]]


class Carrier:
    def __init__(self, plan: Plan, workspace: Workspace) -> None:
        self._plan, self._workspace, self._storage = plan, workspace, workspace.storage
        self._schema = schema_of(plan.table_columns)
        self._types = {field.name: field.type for field in (*self._schema, *plan.schema)}
        # Tells, from their keys, which rows an upsert replaces or deletes.
        self.is_stale: Staleness | None = None

    def files(self, folder: str) -> list[str] | None:
        """None if some were written by Hive, whose timestamps only Hive reads rightly."""
        paths = [path for path in self._storage.files(folder) if path.rpartition("/")[2][0] not in "._"]
        return paths if all(OWN_FILE.fullmatch(path.rpartition("/")[2]) for path in paths) else None

    def is_cluttered(self, paths: list[str]) -> bool:
        return len(paths) >= MOST_SMALL_FILES and sum(map(self._is_small, paths)) >= MOST_SMALL_FILES

    def is_cheaper_to_join(self, new: list[str], old: list[str]) -> bool:
        """Than to carry the old files over, where the storage has to copy them."""
        if len(new) < 2 or self._storage.shares_bytes or self.is_cluttered(old):
            return False
        return sum(map(self._storage.size, new)) < min(sum(map(self._storage.size, old)), LARGEST_JOINED_BYTES)

    def join(self, paths: list[str], partition: Partition) -> list[str]:
        """Their rows in one file."""
        [folder] = self._workspace.new_folders([{}], "staging")
        (joined := self._workspace.files_in(folder, self._schema)).file_bytes = sys.maxsize
        batches = (rows for path in paths for rows in self.read(path, partition, self._schema.names))
        self._write(batches, joined, lambda: sum(map(self._rows_in, paths)))
        return self._storage.files(folder)

    def _is_small(self, path: str) -> bool:
        return self._storage.size(path) < SMALL_FILE_BYTES

    def outdated(self, paths: list[str], partition: Partition) -> list[str]:
        """Those that hold stale rows, or a narrower type, which Spark could not read."""
        return [path for path in paths if self._is_narrow(path) or self._has_stale_rows(path, partition)]

    def _is_narrow(self, path: str) -> bool:
        with self._storage.open(path) as file:
            return any(field.type != self._types.get(field.name, field.type) for field in _parquet(file).schema_arrow)

    def _has_stale_rows(self, path: str, partition: Partition) -> bool:
        is_stale = self._staleness(partition)
        return bool(is_stale and any(is_stale(rows).any() for rows in self.read(path, partition, self._plan.key)))

    def _staleness(self, partition: Partition) -> Staleness | None:
        return self.is_stale if self._plan.static.items() <= partition.items() else None

    def read(self, path: str, partition: Partition, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """With the table's present types. A partition key may be among the names."""
        with self._storage.open(path) as file:
            parquet = _parquet(file)
            footer, present = parquet.metadata, parquet.schema_arrow.names
            size = sum(footer.row_group(index).total_byte_size for index in range(footer.num_row_groups))
            batch_rows = min(max(BATCH_BYTES * footer.num_rows // max(size, 1), 1), 65_536)
            wanted = [name for name in names if name in present] or present[:1]
            for rows in parquet.iter_batches(batch_rows, columns=wanted, use_threads=False):
                self._workspace.supervisor.check()
                columns = {
                    name: rows[name]
                    if name in present
                    else pa.repeat(pa.scalar(partition.get(name), pa.string()), len(rows))
                    for name in names
                }
                yield pa.record_batch({name: values.cast(self._types[name]) for name, values in columns.items()})

    def carry(self, paths: list[str], outdated: list[str], partition: Partition, folder: str) -> int:
        """Large files that are still right are shared, not written again. Returns the rows now in the folder."""
        fresh, is_stale = self._workspace.files_in(folder, self._schema), self._staleness(partition)
        before, dropped = fresh.stored_rows(), list[int]()
        rewritten = [path for path in paths if path in outdated or self._is_small(path)]
        names = list(dict.fromkeys([*self._schema.names, *(self._plan.key if is_stale else ())]))

        def staying() -> Iterator[pa.RecordBatch]:
            for path in rewritten:
                for rows in self.read(path, partition, names):
                    if is_stale and path in outdated:
                        dropped.append(int((stale := is_stale(rows)).sum()))
                        rows = rows.filter(~stale)
                    yield rows.select(self._schema.names)

        fresh.add_copies(path for path in paths if path not in rewritten)
        return self._write(staying(), fresh, lambda: before + sum(map(self._rows_in, paths)) - sum(dropped))

    def _write(self, batches: Iterator[pa.RecordBatch], fresh: FolderStaging, count: Callable[[], int]) -> int:
        sink.write_files(sink.row_groups(batches, fresh.row_group_bytes), fresh, lambda rows: None)
        if (stored := fresh.stored_rows()) != (expected := count()):
            raise Problem(
                f"The new files hold {stored:,} rows, not {expected:,}. Nothing was published. Check the storage."
            )
        return stored

    def _rows_in(self, path: str) -> int:
        with self._storage.open(path) as file:
            return pq.read_metadata(file).num_rows


def _parquet(file: object) -> pq.ParquetFile:
    return pq.ParquetFile(file, coerce_int96_timestamp_unit="us")
