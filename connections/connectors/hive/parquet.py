"""Parquet as every Hive reads it."""

from collections.abc import Collection

import pyarrow as pa
import pyarrow.parquet as pq

# Without these, Hive moves timestamps to its own zone, and old dates to the Julian calendar.
FOOTER = {
    "writer.time.zone": "UTC",
    "writer.date.proleptic": "true",
    "writer.zone.conversion.legacy": "false",
}


def open_writer(
    file: pa.NativeFile, schema: pa.Schema, hive_version: int, repetitive: Collection[str] = ()
) -> pq.ParquetWriter:
    """`repetitive` names the columns that gain from a dictionary."""
    writer = pq.ParquetWriter(
        file,
        schema,
        version="2.4",
        data_page_version="1.0",
        compression="snappy",
        use_dictionary=list(repetitive),
        write_statistics=[f.name for f in schema if pa.types.is_integer(f.type) or pa.types.is_temporal(f.type)],
        use_deprecated_int96_timestamps=hive_version < 4,
        # As integers they would read wrong once the column's scale is widened.
        store_decimal_as_integer=False,
        store_schema=False,
        write_batch_size=8192,
    )
    writer.add_key_value_metadata(FOOTER)
    return writer


def to_bytes(table: pa.Table, hive_version: int) -> bytes:
    buffer = pa.BufferOutputStream()
    with open_writer(buffer, table.schema, hive_version) as writer:
        writer.write_table(table)
    return buffer.getvalue().to_pybytes()
