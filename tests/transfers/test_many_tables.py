"""A whole database in one Step, shards into one table, and one table in chunks."""

import pytest

from pipelines.engine import commands, sweep, watermarks
from pipelines.models import Leftover
from pipelines.transfer import window
from tests.support.hub import cli, connect, copy, counts, save, step, wait


@pytest.fixture
def source(mysql, name):
    mysql(f"CREATE DATABASE {name}; CREATE DATABASE {name}_b")
    yield name
    mysql(f"DROP DATABASE {name}; DROP DATABASE {name}_b")


def items(run):
    return {item.key: (item.status, item.attempts.count()) for item in step(run).items.all()}


def test_a_whole_database(hub, mysql, hive, web, database, source):
    for table in ("a", "`B {{ x }}`", "tmp_1"):
        mysql.fill(f"{source}.{table}", "id INT PRIMARY KEY", [(1,)])
    mysql(f"CREATE VIEW {source}.v AS SELECT 1; CREATE TABLE {source}.bad (`a b` INT, a_b INT)")
    own = {"a": {"mode": "append", "watermark": "id", "target": {"table": f"{database}.{source}_a"}}}
    pipeline = save(
        copy({"tables": f"{source}.*", "exclude": "tmp_*"}, f"{database}.ods_{{table}}_{source}", per_table=own)
    )
    run = hub.run(pipeline)
    assert (run.status, f"{source}.bad" in run.error) == ("failed", True)
    assert hive.rows(f"ods_b____x____{source}") == [(1,)]
    assert f"{source}.bad</a>" in web.get(run.get_absolute_url()).text
    mysql(f"ALTER TABLE {source}.bad DROP a_b")
    commands.retry(run, "tester")
    assert items(wait(run)) == {
        f"{source}.a": ("succeeded", 1),
        f"{source}.B {{{{ x }}}}": ("succeeded", 1),
        f"{source}.bad": ("succeeded", 2),
    }
    assert counts(run) == (2, 2, 2)
    mysql.fill(f"{source}.later", "id INT", [(5,)])
    hub.succeed(pipeline)
    assert (hive.rows(f"ods_later_{source}"), hive.rows(f"{source}_a")) == ([(5,)], [(1,)])
    assert cli("runs", "compare", run.id, f"step[{source}.a]").returncode == 0


def test_each_table_may_take_its_suggested_mode(hub, mysql, database, source):
    mysql.fill(f"{source}.stamped", "id INT PRIMARY KEY, at TIMESTAMP NULL ON UPDATE NOW()", [(1, None)])
    mysql.fill(f"{source}.plain", "id INT PRIMARY KEY, at TIMESTAMP NULL", [(1, None)])
    run = hub.succeed(copy({"tables": f"{source}.*"}, f"{database}.{source}_{{table}}", mode="auto"))
    assert [(row.source, row.column) for row in watermarks.of(run.pipeline)] == [(f"{source}.stamped", "at")]


def test_what_would_go_wrong_silently_is_named(hub, mysql, database, source):
    for where in (source, f"{source}_b"):
        mysql.fill(f"{where}.t", "id INT", [])
    target = f"{database}.{source}_{{table}}"
    assert "would both go to" in hub.fail(copy({"tables": f"{source}*.*"}, target))
    assert "No table fits" in hub.fail(copy({"tables": f"{source}.x*"}, target))
    assert "“tt”, which fits none" in hub.fail(
        copy({"tables": f"{source}.*"}, target, per_table={"tt": {"mask": {"id": "hash"}}})
    )
    run = hub.run(copy({"tables": [f"{source}.t", f"{source}.gone"]}, target))
    assert items(run) == {f"{source}.t": ("succeeded", 1), f"{source}.gone": ("failed", 1)}


class TestShards:
    @pytest.fixture
    def shards(self, mysql, source):
        names = [f"{source}{'_b' * (n > 1)}.order_{n:02}" for n in range(4)]
        for name in names:
            mysql.fill(name, "id INT PRIMARY KEY, n INT", [(1, 0)])
        mysql.fill(names[3], "n INT, id INT PRIMARY KEY", [(0, 1)])
        return names

    def test_they_go_into_one_table_with_a_watermark_each(self, hub, mysql, hive, source, table, shards):
        pipeline = save(
            copy(
                {"shards": f"{source}*.order_{{00..03}}"},
                table,
                mode="upsert",
                watermark="id",
                deletes=True,
                verify="full",
            )
        )
        hub.succeed(pipeline)
        mysql(f"INSERT INTO {shards[2]} VALUES (2, 5); UPDATE {shards[3]} SET n = 7; DELETE FROM {shards[0]}")
        assert counts(run := hub.succeed(pipeline)) == (2, 2, 2)
        assert sorted(hive.rows(table)) == [(1, 0, shards[1]), (1, 0, shards[2]), (1, 7, shards[3]), (2, 5, shards[2])]
        assert [row.value for row in watermarks.of(pipeline)] == ["1", "1", "2", "1"]
        assert step(run).attempt.chunks.filter(text__contains="SET LOCATION").count() == 1
        assert cli("runs", "compare", run.id).returncode == 0

    def test_they_may_be_on_several_connections(self, hub, mysql, hive, sandbox, source, table, shards):
        logins = []
        for database in (source, f"{source}_b"):
            mysql(f"CREATE USER {database} IDENTIFIED BY 'p'; GRANT SELECT ON {database}.* TO {database}")
            logins.append(connect(f"mysql://{database}:p@127.0.0.1:{sandbox.port('mysql')}"))
        hub.succeed(
            copy(
                {"connection": logins[0], "more_connections": logins[1], "shards": "*.order_{00..03}"},
                {"table": table, "shard_column": "origin"},
            )
        )
        assert sorted(hive(f"SELECT origin FROM {table}")) == sorted(
            (f"{logins[1]}/" * (n > 1) + s,) for n, s in enumerate(shards)
        )

    def test_a_missing_or_mismatched_one_fails_by_name(self, hub, mysql, hive, source, table, shards):
        assert "order_04 is missing" in hub.fail(copy({"shards": f"{source}*.order_{{00..04}}"}, table))
        hub.succeed(transfer := copy({"shards": f"{source}*.order_*"}, table))
        mysql(f"ALTER TABLE {shards[2]} MODIFY n BIGINT")
        assert f"Shard {shards[2]}: column “n” is bigint here" in hub.fail(transfer)
        mysql(f"DROP TABLE {shards[2]}")
        assert f"Shard {shards[2]} is missing" in hub.fail(transfer)
        assert len(hive.rows(table)) == 4
        transfer["source"]["exclude"] = "order_02"
        hub.succeed(transfer)


class TestChunks:
    @pytest.mark.parametrize("more", [{"partition_by": "month(at)"}, {"format": "orc"}])
    @pytest.mark.first_case
    def test_a_retry_resumes_at_the_unfinished_ones(self, hub, mysql, hive, table, more):
        mysql(f"CREATE TABLE {table} (PRIMARY KEY (id)) SELECT id, placed_at AS at, '1' AS n FROM shop.orders")
        mysql(f"ANALYZE TABLE {table}")
        mysql(f"UPDATE {table} SET n = 'x' WHERE id = 7")
        run = hub.run(copy(table, {"table": table} | more, chunk_rows=6000, cast={"n": "int"}, verify="full"))
        assert (run.status, hive.has(table)) == ("failed", False)
        sweep.sweep()
        mysql(f"UPDATE {table} SET n = '1'")
        commands.retry(run, "tester")
        tries = {key: attempts for key, (_, attempts) in items(wait(run)).items()}
        assert (run.status, counts(run)) == ("succeeded", (20_000,) * 3)
        assert tries == {"chunk 1": 2, "chunk 2": 1, "chunk 3": 1, "chunk 4": 1, "publish": 2}
        sweep.sweep()
        assert [row[0] for row in hive.rows(table)] == list(range(1, 20_001))
        assert not Leftover.objects.filter(
            attempt__step_run__run=run, keep_until__gt=step(run).ended_at + sweep.AFTER_A_FAILURE * 2
        ).exists()

    def test_an_incremental_transfer_takes_its_first_load_in_chunks(self, hub, mysql, hive, table):
        mysql(f"CREATE TABLE {table} (id INT PRIMARY KEY) SELECT id FROM shop.page_views WHERE id <= 150000")
        mysql(f"ANALYZE TABLE {table}")
        run = hub.succeed(pipeline := save(copy(table, mode="append", watermark="id", chunk_rows=80_000)))
        assert step(run).items.get(key="newest rows").attempt.rows_read == window.FIRST_WINDOW_ROWS
        mysql(f"INSERT INTO {table} VALUES (150001)")
        assert list(items(hub.succeed(pipeline))) == ["newest rows"]
        assert hive(f"SELECT COUNT(DISTINCT id), COUNT(*) FROM {table}") == [(150_001, 150_001)]
