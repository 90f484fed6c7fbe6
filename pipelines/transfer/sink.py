"""Writes one reader's batches as Parquet files, a row group at a time."""

from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from connections.connectors.hive import parquet
from pipelines.transfer.staging import Staging

DICTIONARY_TRIAL_ROWS = 2000


def row_groups(batches: Iterable[pa.RecordBatch], group_bytes: int) -> Iterator[pa.Table]:
    held: list[pa.RecordBatch] = []
    size = 0
    for batch in filter(len, batches):
        held.append(batch)
        size += batch.get_total_buffer_size()
        if size >= group_bytes:
            yield pa.Table.from_batches(held)
            held, size = [], 0
    if held:
        yield pa.Table.from_batches(held)


def write_files(groups: Iterator[pa.Table], staging: Staging, on_written: Callable[[int], None]) -> None:
    group = next(groups, None)
    while group is not None:
        with (
            staging.create() as file,
            parquet.open_writer(file, group.schema, staging.hive_version, _repetitive(group)) as writer,
        ):
            while group is not None and file.tell() < staging.file_bytes:
                writer.write_table(group, row_group_size=len(group))
                on_written(len(group))
                group = None  # freed before the next one is gathered
                group = next(groups, None)


def _repetitive(group: pa.Table) -> list[str]:
    """Elsewhere, building a dictionary costs more time than it saves."""
    trial = group.slice(0, DICTIONARY_TRIAL_ROWS)
    return [
        name
        for name, column in zip(trial.column_names, trial.columns, strict=True)
        if column.type != pa.bool_() and pc.count_distinct(column).as_py() * 10 <= len(trial)
    ]
