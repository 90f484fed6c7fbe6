"""Each kind's URIs and types, where no server is needed, and SQLite as one more dialect."""

import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest
from vertica_python.datatypes import TYPENAME, VerticaType, getTypeName
from vertica_python.vertica.column import Column

from connections import upkeep
from connections.connectors.databases import connector, kinds, quoting, sqlserver, vertica
from connections.connectors.errors import Problem
from connections.connectors.hive.types import hive_type
from connections.connectors.monitor import SILENT
from connections.connectors.registry import parse_uri
from connections.connectors.source import Selection
from connections.connectors.table_names import join_table, split_table
from tests.databases import servers


@pytest.mark.parametrize(
    ("uri", "expected"),
    [
        ("postgres://u:p@h/d?sslmode=verify-full", {"tls": "verify_identity", "database": "d", "port": 5432}),
        ("postgresql://u@h/d?options=-c%20search_path%3Dsales,public", {"default_schema": "sales"}),
        ("jdbc:postgresql://h/d?user=u&ssl=true&currentSchema=s", {"tls": "verify_identity", "default_schema": "s"}),
        ("mssql://u:p@h/d", {"tls": "required", "port": 1433, "default_schema": "dbo"}),
        ("jdbc:sqlserver://h:14;databaseName=d;user=u;encrypt=true", {"tls": "verify_identity", "database": "d"}),
        ("jdbc:sqlserver://h;user=u;encrypt=true;trustServerCertificate=true", {"tls": "required"}),
        ("vertica://u@h/d?tlsmode=require&time_zone=europe/berlin", {"tls": "required", "time_zone": "Europe/Berlin"}),
        ("oracle://u@h:1521?service_name=s", {"driver": "oracle+oracledb", "options": {"service_name": "s"}}),
        ("jdbc:teradata://h/DATABASE=d,TMODE=ANSI", {"database": "d", "options": {"tmode": "ANSI"}}),
    ],
)
def test_a_uri_is_understood_in_full(uri, expected):
    parsed = parse_uri(uri)
    assert (parsed.connector(**parsed.settings).model_dump(include=set(expected)), parsed.unused_options) == (
        expected,
        [],
    )


@pytest.mark.parametrize(
    ("uri", "remedy"),
    [
        ("postgres://u@h?sslrootcert=ca.pem", "upload the files"),
        ("postgres://u@h?sslmode=verify", "tls"),
        ("postgres://u@h?time_zone=%2B02:00", "name of a zone"),
        ("jdbc:sqlserver://h\\SALES;user=u", "by its port"),
        ("oracle://u@h?wallet_password=canary", "as the password"),
    ],
)
def test_a_uri_that_cannot_be_honoured_is_refused(state, uri, remedy):
    with pytest.raises(Problem, match=f"(?i){remedy}") as refusal:
        upkeep.from_uri("c", uri)
    assert "canary" not in str(refusal.value)


def test_a_missing_driver_or_dialect_is_named_with_its_remedy(monkeypatch):
    assert kinds.SqlServer.missing() == "HiveHub has not been tested against a real SQL Server."
    monkeypatch.setattr(connector, "find_spec", lambda name: None)
    assert "pip install 'hivehub[vertica]'" in kinds.Vertica.missing()
    with pytest.raises(Problem, match="“nowhere” is not installed"), kinds.AnyDatabase(driver="nowhere").connect():
        pass


@pytest.mark.parametrize("names", [("a.b", "[c]"), ('"a', "`"), ("Sales", " x"), ("a]", 'b"')])
def test_a_tables_name_is_split_as_it_was_joined(names):
    assert split_table(join_table(*names), "") == names


@pytest.mark.parametrize("written", ['"my.s"."Order Lines"', "[my.s].[Order Lines]", "`my.s` . Order Lines"])
def test_a_tables_name_takes_any_databases_quotes(written):
    assert split_table(written, "") == ("my.s", "Order Lines")


def test_sql_server_gets_a_with_clause_before_the_statement():
    clause, rest = "WITH [select(] AS (SELECT ')' AS a), b AS (SELECT 2 AS n) ", "SELECT a FROM b UNION SELECT 3"
    assert quoting.split_with(
        quoting.enclosable(f"/* a /* b */ */ {clause}{rest};", quoting.TRANSACT), quoting.TRANSACT
    ) == (clause, rest)


def test_sql_servers_types_are_mapped_as_its_contract_expects():
    # As the server describes them.
    spelled = {name: f"{name}(7)" for name in ("datetime2", "datetimeoffset", "time")}
    for declared, expected, _ in servers.SqlServer.types:
        assert hive_type(sqlserver.arrival(spelled.get(declared, declared.split()[0])).type) == expected
    assert sqlserver.arrival("sql_variant").type is None


def test_each_type_that_verticas_driver_knows_is_mapped_or_refused():
    def mapped(code, modifier=-1):
        blank = dict.fromkeys(("table_oid", "schema_name", "table_name", "attribute_number", "data_type_size"))
        blank |= dict.fromkeys(("null_ok", "is_identity", "format_code", "name"))
        described = {"data_type_oid": code, "data_type_name": getTypeName(code, modifier), "type_modifier": modifier}
        type = vertica.field_of(Column(blank | described)).arrival.type
        return type and hive_type(type)

    found = {name: mapped(code) for code, name in TYPENAME.items()}
    assert all(name.startswith(("Array", "Set", "Row", "Map", "Unknown")) != bool(found[name]) for name in found)
    assert [found[name] for name in ("Integer", "Float", "TimestampTz")] == ["bigint", "double", "timestamp"]
    assert [mapped(VerticaType.NUMERIC, (p << 16 | 15) + 4) for p in (37, 39)] == ["decimal(37,15)", "string"]


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as client:
        client.executescript(
            """CREATE TABLE t (id INTEGER PRIMARY KEY, price DECIMAL(9,2), n INTEGER, note TEXT, raw BLOB, doc JSON);
            INSERT INTO t VALUES (1, 1.5, 7, 'é', x'00ff', '{}'), (2, 2, 'seven', x'ff', NULL, NULL)"""
        )
    return kinds.AnyDatabase(driver="sqlite", database=str(tmp_path / "shop.db"), default_schema="main")


def test_another_dialect_gives_only_values_of_the_declared_types(sqlite):
    def read(**selection):
        with sqlite.open_source(Selection("t", **selection)) as source:
            return servers.rows_of(source)

    assert read(leave_out=["doc"], where="id = 1") == [(1, Decimal("1.5"), 7, "é", b"\0\xff")]
    assert read(columns=["note"], cast={"note": "binary"}) == [("é".encode(),), (b"\xff",)]
    for column, fault in {"n": "holds “seven”", "note": "holds bytes that are not", "doc": "is json"}.items():
        with pytest.raises(Problem, match=f"“{column}” {fault}"):
            read(columns=[column])
    with sqlite.browse() as catalog:
        assert [column.name for column in catalog.sample("main", "t").columns] == ["id", "price", "n", "note", "raw"]
    with sqlite.open_source(Selection("t")) as source:
        assert source.columns[-1].remark == "Cannot be copied. Untick it."
        assert (source.gauge("id").nth_newest(2, SILENT), len(source.ranges(1, SILENT))) == (1, 2)
