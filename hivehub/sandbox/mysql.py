"""The sandbox's MySQL 8.4, which also holds the Metastore's database."""

import getpass
import shutil
import tarfile
from contextlib import suppress

import pymysql
from pymysql.constants import CLIENT

from hivehub.home import socket_path, write_private
from hivehub.processes import LOOPBACK, Program
from hivehub.sandbox import downloads
from hivehub.sandbox.layout import Layout

# Neither UTC nor Hive's zone, so that a shifted timestamp shows in every test.
TIME_ZONE = "+08:00"
METASTORE_SCHEMA = "scripts/metastore/upgrade/mysql/hive-schema-4.0.0.mysql.sql"


def program(layout: Layout) -> Program:
    data = layout.folder / "mysql"
    mysqld = [str(downloads.mysql() / "bin/mysqld"), "--no-defaults", f"--user={getpass.getuser()}"]
    if not data.exists():
        unfinished = layout.folder / "mysql-new"
        shutil.rmtree(unfinished, ignore_errors=True)
        initialize = [*mysqld, "--initialize-insecure", f"--datadir={unfinished}"]
        Program("Preparing MySQL's data folder", initialize, layout.log("mysql")).run()
        unfinished.rename(data)
    first_statements = layout.folder / "mysql-init.sql"
    write_private(first_statements, f"ALTER USER root@localhost IDENTIFIED BY '{layout.password}';\n")
    options = {
        "datadir": data,
        "init-file": first_statements,
        "bind-address": LOOPBACK,
        "port": layout.ports["mysql"],
        "socket": socket_path(layout.folder, "mysql.sock"),
        "mysqlx": "OFF",
        "character-set-server": "utf8mb4",
        "collation-server": "utf8mb4_0900_ai_ci",
        "default-time-zone": TIME_ZONE,
        "max-allowed-packet": "256M",
        "max-connections": 400,
        "innodb-buffer-pool-size": "3G",
        "innodb-redo-log-capacity": "512M",
        "innodb-flush-log-at-trx-commit": 2,
        "performance-schema": "OFF",
        "local-infile": "ON",
    }
    argv = [*mysqld, "--skip-log-bin", *(f"--{name}={value}" for name, value in options.items())]
    return Program("MySQL", argv, layout.log("mysql"))


def connect(layout: Layout, local_infile: bool = False) -> pymysql.Connection:
    return pymysql.connect(
        host=LOOPBACK,
        port=layout.ports["mysql"],
        user="root",
        password=layout.password,
        autocommit=True,
        ssl_disabled=True,
        local_infile=local_infile,
        client_flag=CLIENT.MULTI_STATEMENTS,
    )


def is_ready(layout: Layout) -> bool:
    with suppress(pymysql.OperationalError), connect(layout):
        return True
    return False


def is_loaded(layout: Layout, database: str) -> bool:
    return (layout.folder / f"{database}.loaded").exists()


def load_once(layout: Layout, database: str, script: str, charset: str = "utf8mb4") -> None:
    """Create a database from a script. One that was cut short last time is made again."""
    if is_loaded(layout, database):
        return
    with connect(layout, local_infile=True) as connection, connection.cursor() as cursor:
        cursor.execute(
            f"DROP DATABASE IF EXISTS {database}; CREATE DATABASE {database} CHARSET {charset};USE {database}; {script}"
        )
        while cursor.nextset():
            pass
    (layout.folder / f"{database}.loaded").touch()


def create_metastore_database(layout: Layout) -> None:
    if is_loaded(layout, "metastore"):
        return
    with tarfile.open(next(downloads.jars("hive").glob("*metastore*.tar.gz"))) as archive:
        schema = archive.extractfile(next(entry for entry in archive if entry.name.endswith(METASTORE_SCHEMA)))
        assert schema is not None
        load_once(layout, "metastore", schema.read().decode(), charset="latin1")
