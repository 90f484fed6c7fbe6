"""Plain PyMySQL and PyHive, so that what the tests see owes nothing to the code under test."""

from pathlib import Path

from pyhive import hive

from hivehub.processes import LOOPBACK
from hivehub.sandbox import mysql


class MySQLClient:
    def __init__(self, layout, database, server="mysql"):
        self.layout, self.database = layout, database
        self.connection = mysql.connect(layout, name=server)
        self(f"CREATE DATABASE {database} CHARSET utf8mb4; USE {database}")

    def __call__(self, sql, parameters=None):
        with self.connection.cursor() as cursor:
            cursor.execute(sql, parameters)
            rows = list(cursor.fetchall())
            while cursor.nextset():
                rows = list(cursor.fetchall())
            return rows

    def another(self):
        connection = mysql.connect(self.layout)
        connection.select_db(self.database)
        return connection

    def fill(self, table, columns, rows):
        self(f"DROP TABLE IF EXISTS {table}; CREATE TABLE {table} ({columns})")
        for row in rows:
            self(f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(row))})", row)

    def running(self, text):
        """The ids of the connections whose statement holds the text."""
        found = self("SELECT ID, INFO FROM information_schema.PROCESSLIST WHERE ID != CONNECTION_ID()")
        return [id for id, statement in found if text in (statement or "")]

    def close(self):
        self(f"DROP DATABASE {self.database}")
        self.connection.close()


class HiveClient:
    def __init__(self, layout, database, profile=""):
        self.database = database
        self.connection = hive.connect(LOOPBACK, layout.port(f"{profile} hiveserver2".strip()), username="hive")
        self.connection.client._iprot.string_length_limit = None
        self(f"CREATE DATABASE {database}")
        self(f"USE {database}")

    def __call__(self, sql):
        cursor = self.connection.cursor()
        cursor.execute(sql)
        try:
            return cursor.fetchall() if cursor.description else []
        finally:
            cursor.close()

    def rows(self, table):
        """In the order of the first column, without a Hive job."""
        return sorted(self(f"SELECT * FROM {table}"), key=lambda row: row[0])

    def columns(self, table):
        return {name: type for name, type, _ in self(f"DESCRIBE {table}") if type and not name.startswith("#")}

    def facts(self, table):
        """What DESCRIBE FORMATTED says, by label or by property."""
        rows = ([(cell or "").strip() for cell in row] for row in self(f"DESCRIBE FORMATTED {table}"))
        return {(first or second).rstrip(":"): second if first else third for first, second, third in rows}

    def folder(self, table, partition=""):
        return Path(self.facts(f"{table} {partition}")["Location"].removeprefix("file:"))

    def partitions(self, table):
        return [name for (name,) in self(f"SHOW PARTITIONS {table}")]

    def staging_tables(self):
        return {name for (name,) in self("SHOW TABLES") if name.startswith("hivehub_tmp")}

    def has(self, table):
        database, _, name = table.rpartition(".")
        return bool(self(f"SHOW TABLES IN {database or self.database} LIKE '{name}'"))

    def close(self):
        self(f"DROP DATABASE {self.database} CASCADE")
        self.connection.close()
