"""Databases of HiveHub's own, on the sandbox's PostgreSQL."""

import secrets
from contextlib import contextmanager

import psycopg


@contextmanager
def new_database(server_url):
    """Yields its URL."""
    name = f"hivehub_{secrets.token_hex(4)}"
    with psycopg.connect(server_url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        # As strict as an administrator might make it, which HiveHub must not mind.
        server.execute(f"ALTER DATABASE {name} SET default_transaction_isolation = 'repeatable read'")
        try:
            yield f"{server_url.rpartition('/')[0]}/{name}"
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")
