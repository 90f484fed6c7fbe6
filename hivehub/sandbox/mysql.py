"""The sandbox's MySQL 8.4, which also holds the Metastore's database."""

import getpass
import shutil
import tarfile
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import pymysql
from pymysql.constants import CLIENT

from hivehub.home import socket_path, write_private
from hivehub.processes import LOOPBACK, Program
from hivehub.sandbox import downloads
from hivehub.sandbox.layout import Layout
from hivehub.sandbox.servers import Server

# Neither UTC nor Hive's zone, so that a shifted timestamp shows in every test.
TIME_ZONE = "+08:00"
OPTIONS_OF_8 = {"mysqlx": "OFF", "innodb-buffer-pool-size": "3G", "innodb-redo-log-capacity": "512M"}
_UP_TO_2 = ("1.2.0", "2.0.0", "2.1.0", "2.2.0", "2.3.0")
METASTORE_SCRIPTS = {
    2: ["hive-schema-1.2.0", *(f"upgrade-{old}-to-{new}" for old, new in pairwise(_UP_TO_2))],
    3: ["hive-schema-3.1.0"],
    4: ["hive-schema-4.0.0"],
}


def server(layout: Layout, name: str, programs: Path, own_options: Mapping[str, str]) -> Server:
    data = layout.folder / name
    mysqld = [str(programs / "bin/mysqld"), "--no-defaults", f"--user={getpass.getuser()}", f"--basedir={programs}"]
    if not data.exists():
        unfinished = layout.folder / f"{name}-new"
        shutil.rmtree(unfinished, ignore_errors=True)
        initialize = [*mysqld, "--initialize-insecure", f"--datadir={unfinished}"]
        Program("Preparing MySQL's data folder", initialize, layout.log(name)).run()
        unfinished.rename(data)
    first_statements = layout.folder / "mysql-init.sql"
    write_private(first_statements, f"ALTER USER root@localhost IDENTIFIED BY '{layout.password}';\n")
    options = {
        "datadir": data,
        "init-file": first_statements,
        "bind-address": LOOPBACK,
        "port": layout.port(name),
        "socket": socket_path(layout.folder, f"{name}.sock"),
        "character-set-server": "utf8mb4",
        "default-time-zone": TIME_ZONE,
        "max-allowed-packet": "256M",
        "max-connections": 400,
        "innodb-flush-log-at-trx-commit": 2,
        "performance-schema": "OFF",
        "local-infile": "ON",
    }
    argv = [*mysqld, "--skip-log-bin", *(f"--{key}={value}" for key, value in {**options, **own_options}.items())]
    return Server(Program("MySQL", argv, layout.log(name)), lambda: _is_ready(layout, name))


def connect(layout: Layout, local_infile: bool = False, name: str = "mysql") -> pymysql.Connection:
    return pymysql.connect(
        host=LOOPBACK,
        port=layout.port(name),
        user="root",
        password=layout.password,
        autocommit=True,
        ssl_disabled=True,
        local_infile=local_infile,
        client_flag=CLIENT.MULTI_STATEMENTS,
    )


def _is_ready(layout: Layout, name: str) -> bool:
    with suppress(pymysql.OperationalError), connect(layout, name=name):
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


def create_metastore_database(layout: Layout, database: str, hive_version: int) -> None:
    if is_loaded(layout, database):
        return
    scripts = []
    with tarfile.open(next(downloads.jars("hive").glob("*metastore*.tar.gz"))) as archive:
        for name in METASTORE_SCRIPTS[hive_version]:
            script = archive.extractfile(next(entry for entry in archive if entry.name.endswith(f"/{name}.mysql.sql")))
            assert script is not None
            scripts.append(script.read().decode())
    load_once(layout, database, "\n".join(scripts), charset="latin1")
