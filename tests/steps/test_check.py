import pytest

from tests.support.hub import copy


@pytest.fixture(scope="module")
def visits(hub, mysql, database):
    table = f"{database}.visits"
    mysql(f"CREATE TABLE {table} (id INT, page TEXT, at DATETIME)")
    mysql(f"INSERT INTO {table} VALUES (1, 'a', '2020-01-01'), (1, NULL, UTC_TIMESTAMP() - INTERVAL 2 HOUR)")
    hub.succeed(copy(table))
    return table


@pytest.mark.parametrize("connection", ["mysql_default", "hiveserver2_default"])
class TestCheck:
    def test_true_assertions_pass(self, hub, visits, connection):
        assertions = {"min_rows": 2, "max_rows": 2, "unique": ["id", "at"], "not_null": "id", "fresh": "at"}
        assertions |= {"max_age": "3h", "sql": f"SELECT id = 1 FROM {visits}"}
        assert hub.value({"kind": "check", "connection": connection, "table": visits} | assertions) is True

    def test_each_false_one_is_named_with_what_was_found(self, hub, visits, connection):
        assertions = {"min_rows": 3, "max_rows": 1, "unique": "id", "not_null": "page", "fresh": "at"}
        assertions |= {"max_age": "1h", "sql": f"SELECT id > 1 FROM {visits}"}
        error = hub.fail({"kind": "check", "connection": connection, "query": f"SELECT * FROM {visits};"} | assertions)
        assert error.count("expected") == 6
        assert "expected no NULL in “page”, but found 1" in error

    def test_no_rows_are_not_fresh(self, hub, visits, connection):
        check = {"kind": "check", "connection": connection, "table": visits, "where": "id = 9"}
        assert "found no value" in hub.fail(check | {"fresh": "at", "max_age": "1h"})


def test_stale_statistics_do_not_fool_a_check(hub, hive, table):
    hive(f"CREATE TABLE {table} (n INT) STORED AS ORC TBLPROPERTIES ('transactional' = 'true')")
    hive(f"ALTER TABLE {table} UPDATE STATISTICS SET ('numRows' = '500', 'rawDataSize' = '500')")
    assert "found 0" in hub.fail({"kind": "check", "connection": "hiveserver2_default", "table": table, "min_rows": 1})
