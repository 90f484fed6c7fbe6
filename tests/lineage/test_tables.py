import pytest

from accounts.models import Role
from connections import upkeep
from connections.models import Connection
from pipelines import library
from pipelines.engine import commands
from pipelines.lineage import loads
from pipelines.models import Load, Table
from tests.support.hub import connect, copy, export, hql, save, sql, start, step, wait
from tests.support.people import ACTOR, person, signed_in
from tests.support.waiting import until

HIVE = "hiveserver2_default"


def links(table, is_feed):
    return {link.step: [end[2] for end in link.ends] for link in table.links.filter(is_feed=is_feed)}


def history(table):
    return [(load.how, load.rows, load.total) for load in table.loads.reverse()]


@pytest.fixture
def source(mysql, table):
    """Gives the MySQL table that many rows, if it has fewer."""
    mysql(f"CREATE TABLE {table} (id INT PRIMARY KEY)")

    def grow(rows):
        mysql(f"INSERT IGNORE INTO {table} VALUES {', '.join(f'({id})' for id in range(rows))}")

    grow(20)
    return grow


def test_a_definition_tells_what_feeds_and_reads_a_table_before_any_run(traced, web, table, database):
    on_hive = {"connection": HIVE, "table": table.upper()}
    pipeline = save(
        {
            "one": copy("shop.orders", table),
            "query": copy({"query": "SELECT * FROM shop.a JOIN shop.b USING (id) WHERE d = '{{ ds }}'"}, table),
            "shards": copy({"shards": "shop_*.orders"}, table),
            "prune": {"kind": "drop_partitions", "older_than": "9d"} | on_hive,
            "sum": hql(f"INSERT INTO {table}_sum SELECT * FROM {table} WHERE ds = '{{{{ ds }}}}'"),
            "dated": hql(f"CREATE TABLE {table}_{{{{ ds_nodash }}}} AS SELECT * FROM {table}"),
            "check": {"kind": "check", "min_rows": 1} | on_hive,
            "stats": {"kind": "table_stats"} | on_hive,
            "partition": {
                "kind": "wait_for_partition",
                "connection": "metastore_default",
                "partitions": f"{table}/ds=1",
            },
            "sensor": {"kind": "wait_for_sql", "connection": HIVE, "sql": f"SELECT 1 FROM {table}"},
            "beeline": sql(f"SELECT * FROM {table.partition('.')[2]}", "hive_cli_default", database=database),
            "out": export(table, "reports.orders"),
            "namesake": sql(f"DELETE FROM {table}"),
        }
    )
    found = traced(table)
    assert links(found, True) == {
        "one": ["shop.orders"],
        "query": ["shop.a", "shop.b"],
        "shards": ["shop_*.orders"],
        "prune": [],
    }
    only_looking = {name: [] for name in ("check", "stats", "partition", "sensor", "beeline")}
    assert links(found, False) == only_looking | {
        "sum": [f"{table}_sum"],
        "dated": [f"{table}_*"],
        "out": ["reports.orders"],
    }
    assert Table.objects.filter(name__startswith=table).count() == 2
    assert "Not yet" in web.get(found.get_absolute_url()).text

    library.save({"pipeline": pipeline.name, "steps": {"one": copy("shop.other", table)}}, ACTOR)
    assert (links(traced(table), True), links(found, False)) == ({"one": ["shop.other"]}, {})
    assert traced(f"{table}_sum") is None


def test_a_load_of_unusual_size_is_flagged_everywhere_until_it_is_accepted(hub, traced, web, source, table):
    pipeline = save(copy(table))
    for _ in range(5):
        hub.succeed(pipeline)
    source(100)
    run = hub.succeed(pipeline)
    found = traced(table)
    assert history(found) == [("replace", 20, 20)] * 5 + [("replace", 100, 100)]
    pages = ["/", found.get_absolute_url(), run.get_absolute_url()]
    assert all("100 rows, far more than the usual 20" in web.get(page).text for page in pages)
    assert table in web.get("/tables/?show=unusual").text

    accept = f"/loads/{found.last_load_id}/accept/"
    assert accept not in signed_in(person(Role.VIEWER)).get(pages[1]).text
    signed_in(person(Role.OPERATOR)).post(accept)
    assert not any("than the usual 20" in web.get(page).text for page in pages)

    commands.undo(step(run), ACTOR)
    wait(run)
    until(lambda: history(traced(table))[6:] == [("undo", None, 20)])

    # As retention does.
    pipeline.runs.all().delete()
    assert len(history(found)) == 7 and pipeline.name in web.get(pages[1]).text
    library.delete(pipeline, ACTOR)
    assert "A deleted Pipeline" in web.get(pages[1]).text and table in web.get(f"/tables/?q={table}").text


def test_an_append_counts_what_is_new_even_if_that_is_nothing(hub, traced, source, table):
    pipeline, expected = save(copy(table, mode="append", watermark="id")), []
    for rows, new in ((20, 20), (25, 5), (25, 0)):
        source(rows)
        hub.succeed(pipeline)
        expected.append(("append", new, rows))
        until(lambda: history(traced(table)) == expected, 20)


def test_each_of_many_tables_has_its_own_page_and_chunks_are_one_load(hub, traced, mysql, source, table, database):
    mysql(f"CREATE TABLE {table}_b AS SELECT * FROM {table} WHERE id < 3")
    many = copy({"tables": f"{table}*"}, f"{database}.raw_{{table}}")
    hub.succeed({"many": many, "chunks": copy(table, chunk_rows=8, after="many")})
    for name, rows in ((table, 20), (f"{table}_b", 3)):
        found = traced(name.replace(".", ".raw_"))
        assert (history(found), links(found, True)) == ([("replace", rows, rows)], {"many": [name]})
    assert history(traced(table)) == [("replace", 20, 20)]


def test_files_and_other_databases_are_feeds_and_readers(hub, traced, web, tmp_path, table):
    (tmp_path / "in.csv").write_text("id\n1\n2\n")
    folder, postgres = connect(str(tmp_path)), connect("postgresql://reader@127.0.0.1:1/shop")
    save({"query": copy({"connection": postgres, "query": 'SELECT id::int FROM sales."Orders"'}, table)})
    out = export(table, {"connection": folder, "file": "out_{{ ds }}.csv"}, after="in")
    run = hub.succeed({"in": copy({"connection": folder, "files": "in*.csv"}, table), "out": out})
    found = traced(table)
    assert links(found, True) == {"query": ["sales.Orders"], "in": ["in*.csv"]}
    assert (links(found, False), history(found)) == ({"out": [f"out_{run.ds}.csv"]}, [("replace", 2, 2)])
    assert f"on {postgres}" in web.get(found.get_absolute_url()).text


def test_rows_that_were_published_count_once_though_the_step_failed_after(hub, traced, source, hive, table):
    run = hub.run(copy(table, {"table": table, "sql_after": f"DESCRIBE {table}_later"}))
    assert run.status == "failed" and history(traced(table)) == [("replace", 20, 20)]
    hive(f"CREATE TABLE {table}_later (i INT)")
    commands.retry(run, ACTOR)
    assert wait(run).status == "succeeded" and len(history(traced(table))) == 1


def test_hql_loads_are_counted_by_hive_itself(hub, traced, table):
    dated = f"{table}_{{{{ ds_nodash }}}}"
    run = hub.succeed(
        hql(
            f"CREATE TABLE {dated} STORED AS ORC AS SELECT explode(array(1, 2, 3)) AS id;"
            f"CREATE TABLE IF NOT EXISTS {table} (id INT) PARTITIONED BY (odd INT) STORED AS ORC;"
            f"INSERT OVERWRITE TABLE {table} PARTITION (odd) SELECT id, id % 2 FROM {dated}"
        )
    )
    dated = f"{table}_{run.ds.replace('-', '')}"
    assert (history(traced(dated)), links(traced(table), True)) == ([("replace", 3, 3)], {"step": [dated]})
    until(lambda: history(traced(table)) == [("partitions", 3, 3)], 20)
    hub.succeed(hql(f"INSERT INTO {dated} VALUES (4), (5)"))
    until(lambda: history(traced(dated))[1:] == [("append", 2, 5)], 20)
    hub.fail(hql(f"INSERT INTO {dated} SELECT * FROM {table}_missing"))
    assert len(history(traced(dated))) == 2


def test_namesakes_on_two_hives_stay_apart_and_outlive_one_of_two_connections(traced, table):
    first, second = (connect("hiveserver2://127.0.0.1:1/default") for _ in range(2))
    save({name: sql(f"INSERT INTO {table} VALUES (1)", name) for name in (HIVE, second)})
    traced(table)
    namesakes = Table.objects.filter(name=table).values_list("connection__name", "links__step")
    assert set(namesakes.all()) == {(HIVE, HIVE), (first, second)}
    upkeep.delete(Connection.objects.named(first), ACTOR)
    assert set(namesakes.all()) == {(HIVE, HIVE), (second, second)}


def test_a_table_keeps_its_newest_loads(hub, table, monkeypatch):
    monkeypatch.setattr(loads, "KEPT", 3)
    at = start(sql("SELECT 1")).created_at
    for rows in range(5):
        loads.store(Load(at=at, how="replace", rows=rows), table, Connection.objects.named(HIVE))
    found = Table.objects.get(name=table)
    assert ([load.rows for load in found.loads.all()], found.last_load.rows) == ([4, 3, 2], 4)


def test_one_search_finds_pipelines_tables_and_connections(traced, name, database):
    connection = connect(f"mysql://reader@{name.replace('_', '-')}.invalid/shop")
    pipeline = save(copy("shop.orders", f"{database}.{name}"), description="Überblick <b>100%</b>")
    found, viewer = traced(f"{database}.{name}"), signed_in(person(Role.VIEWER))

    def search(text):
        return viewer.get("/search/", {"q": text}).text

    page = search(f" {name[2:].upper()} ")
    assert all(part in page for part in (pipeline.get_absolute_url(), found.get_absolute_url(), connection))
    assert pipeline.name in (page := search(f"überblick {name}")) and "<b>100%" not in page
    for text in (f"{name[2:5]}%{name[6:]}", f"{name} elsewhere", "\0'\"\\" * 500):
        assert "No Pipeline, table or Connection matches" in search(text)
