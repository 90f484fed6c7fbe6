"""Run in pandas' own environment. Prints the rows and seconds of a table's way into Parquet, in bounded memory."""

import os
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import sqlalchemy as sa

CHUNK_ROWS = 100_000

engine, rows, started = sa.create_engine(os.environ["SOURCE_URL"]), 0, time.monotonic()
with engine.connect().execution_options(stream_results=True) as connection, tempfile.TemporaryDirectory() as folder:
    for frame in pd.read_sql(f"SELECT * FROM {sys.argv[1]}", connection, chunksize=CHUNK_ROWS):
        frame.to_parquet(Path(folder) / f"{rows}.parquet")
        rows += len(frame)
    print(rows, time.monotonic() - started)
