"""Runs Pipelines. The database is the record; Redis only wakes workers."""
