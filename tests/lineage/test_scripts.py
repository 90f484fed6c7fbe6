import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.lineage.scripts import flows_in_script, tables_in_query


def flows(script, **variables):
    return {
        flow.target and flow.target.name: (flow.how, *sorted(source.name for source in flow.sources))
        for flow in flows_in_script(script, "d", variables)
    }


CASES = {
    "INSERT OVERWRITE TABLE `X`.Y SELECT * FROM a JOIN e.b ON 1 = 1": {"x.y": ("replace", "d.a", "e.b")},
    "insert overwrite table t partition (ds='1', r) select * from a": {"d.t": ("partitions", "d.a")},
    "INSERT OVERWRITE TABLE t PARTITION (ds='1') IF NOT EXISTS SELECT * FROM a": {"d.t": ("partitions", "d.a")},
    "WITH q AS (SELECT * FROM a) INSERT INTO t (x) SELECT x FROM q": {"d.t": ("append", "d.a")},
    "WITH a AS (SELECT * FROM a) INSERT INTO t SELECT x FROM a": {"d.t": ("append", "d.a")},
    "WITH t AS (SELECT * FROM a) INSERT INTO t SELECT x FROM t": {"d.t": ("append", "d.a")},
    "INSERT OVERWRITE TABLE t SELECT DISTINCT * FROM t": {"d.t": ("replace", "d.t")},
    "FROM a INSERT OVERWRITE TABLE t SELECT x INSERT INTO u SELECT y WHERE y IN (SELECT y FROM b)": {
        "d.t": ("replace", "d.a"),
        "d.u": ("append", "d.a", "d.b"),
    },
    "MERGE INTO t USING a ON t.i = a.i WHEN MATCHED THEN UPDATE SET x = 1": {"d.t": ("upsert", "d.a")},
    "DELETE FROM t WHERE i IN (SELECT i FROM a)": {"d.t": ("change", "d.a")},
    "LOAD DATA INPATH '/in/x' INTO TABLE t": {"d.t": ("change", "/in/x")},
    "INSERT OVERWRITE DIRECTORY '/out' SELECT * FROM a": {"/out": ("", "d.a")},
    "CREATE TABLE t STORED AS ORC AS SELECT * FROM a LATERAL VIEW explode(x) e AS y": {"d.t": ("replace", "d.a")},
    "CREATE TABLE IF NOT EXISTS t LIKE a": {"d.t": ("",)},
    "CREATE VIEW v AS SELECT * FROM a": {"d.v": ("", "d.a")},
    "CREATE TABLE IF NOT EXISTS t (i int); INSERT INTO t SELECT * FROM a": {"d.t": ("append", "d.a")},
    "TRUNCATE TABLE t; INSERT INTO t SELECT * FROM a; INSERT INTO t VALUES (1)": {"d.t": ("replace", "d.a")},
    "DROP TABLE IF EXISTS t; CREATE TABLE t (i int); INSERT INTO t VALUES (1)": {"d.t": ("replace",)},
    "CREATE TEMPORARY TABLE w AS SELECT * FROM a; INSERT INTO t SELECT * FROM w": {"d.t": ("append", "d.a")},
    "CREATE TEMPORARY TABLE w AS SELECT * FROM a": {None: ("", "d.a")},
    "CREATE TABLE n AS SELECT * FROM a; ALTER TABLE t RENAME TO o; ALTER TABLE n RENAME TO t; DROP TABLE o": {
        "d.t": ("replace", "d.a")
    },
    "USE e; SELECT * FROM a; -- FROM b\nSELECT 'FROM c'": {None: ("", "e.a")},
    "SET hivevar:n=t; INSERT INTO ${hivevar:n}_${given} SELECT * FROM a WHERE x = ${other}": {
        "d.t_x": ("append", "d.a")
    },
    "ALTER TABLE t ADD IF NOT EXISTS PARTITION (ds='1') LOCATION '/x'": {"d.t": ("change",)},
    "ALTER TABLE t SET LOCATION '/x'": {"d.t": ("change",)},
    "MSCK REPAIR TABLE e.t": {"e.t": ("change",)},
    "INSERT SELECT 1; LOAD DATA INPATH t": {},
    "INSERT OVERWRITE TABLE `e`.`t` SELECT what no parser ( knows": {"e.t": ("change",)},
    "EXPLAIN INSERT INTO t SELECT 1; ANALYZE TABLE t COMPUTE STATISTICS; SHOW TABLES; ADD JAR /x.jar": {},
    "ALTER TABLE t SET TBLPROPERTIES ('a'='b'); DROP TABLE u; CREATE DATABASE e": {},
}


@pytest.mark.parametrize("script", CASES)
def test_a_script_tells_what_it_writes_and_from_what(script):
    assert flows(script, given="x") == CASES[script]


@given(st.lists(st.sampled_from(" ".join(CASES).replace("'", "").replace("`", "").split()), max_size=12))
def test_a_jumbled_script_names_only_tables_that_are_in_it(words):
    script = " ".join(words)
    for flow in flows_in_script(script, "d"):
        assert all(end.name.rpartition(".")[2] in script.lower() or "$" in script for end in flow.sources)


def test_a_huge_or_deep_statement_still_has_its_target():
    assert flows("INSERT INTO t VALUES " + ", ".join(["(1)"] * 100_000)) == {"d.t": ("change",)}
    assert flows(f"INSERT INTO t SELECT {'(' * 5000}1{')' * 5000}") == {"d.t": ("change",)}


def test_a_source_query_is_read_in_its_own_dialect():
    assert tables_in_query('SELECT x::int FROM sales."Orders" o JOIN items ON true', "postgres") == [
        "sales.Orders",
        "items",
    ]
    assert tables_in_query("SELECT * FROM a", "a kind that sqlglot lacks") == ["a"]
