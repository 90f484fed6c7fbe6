"""Rows in files: CSV, JSON lines and Parquet, in any storage."""

CONNECTORS: list[type] = []
