"""The REST API. The command line calls the same routes, over HTTP or within its own process."""
