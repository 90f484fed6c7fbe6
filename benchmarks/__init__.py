"""Times whole Runs beside the `mysql` client. Run with `make bench`."""
