"""What each Sqoop command becomes, and what is said of the rest."""

import pytest

from connections.connectors.errors import Problem
from connections.models import Connection
from pipelines import yaml_files
from pipelines.importers.connections import import_connections
from pipelines.importers.sqoop.importing import import_sqoop

PASSWORD = "k&$w;#%41"
LOGIN = f"--connect 'jdbc:mysql://db/shop?useSSL=true&autoReconnect=true' --username etl --password '{PASSWORD}'"
IMPORT, EXPORT = f"sqoop import {LOGIN}", f"sqoop export {LOGIN}"
ORDERS = f"{IMPORT} --table Orders --hive-import"


@pytest.fixture(autouse=True)
def hive_connection(blank):
    import_connections("hiveserver2_default=hiveserver2://hs/raw", "the tests")


def imported(script, **options):
    """The Pipeline, and what is said of it."""
    report = import_sqoop(script, "the tests", **options)
    assert report.has_saved, report
    assert "k&" not in repr(report) and "%41" not in repr(report)
    return yaml_files.read(report.pipeline_yaml, "it")[0].content, report.entries[-1]


def flat(step):
    ends = {f"{end}.{key}": value for end in ("source", "target") for key, value in step.pop(end).items()}
    return {key: value for key, value in (step | ends).items() if not key.endswith(("kind", "connection"))}


INTO = {"source.table": "Orders", "target.table": "default.orders", "mode": "append"}
OUT = {"source.table": "mart.t", "target.table": "totals", "mode": "append"}
CASES = [
    (ORDERS, INTO, []),
    (f"{ORDERS} --create-hive-table -m8 --split-by id --direct", INTO | {"readers": 8}, ["--split-by", "--direct"]),
    (
        f"{ORDERS} --hive-overwrite --hive-database raw --hive-table=o --columns 'id, `a b`' --where \"a = '{{{{x'\"",
        {
            "source.table": "Orders",
            "source.columns": ["id", "a b"],
            "source.where": "a = '{{ '{' }}{x'",
            "target.table": "raw.o",
            "mode": "replace",
        },
        [],
    ),
    (
        f"sqoop-import -Dmapreduce.job.queuename=etl -D a.b=c {LOGIN} --table Orders -hive-import -m 40 "
        "--hive-partition-key DT --hive-partition-value `date +%F` --fields-terminated-by '\\t' --null-string '\\\\N'",
        INTO
        | {
            "target.partition": {"dt": "{{ run.day }}"},
            "target.yarn_queue": "etl",
            "readers": 16,
            "target.format": "text",
            "target.delimiter": "\\t",
        },
        ["--num-mappers", "-D a.b", "--null-string"],
    ),
    (
        f"{ORDERS} --map-column-hive 'a=DECIMAL(10%2C2),b=Decimal(5, 1),c=map' --map-column-java d=String --table x",
        INTO | {"cast": {"d": "string", "a": "decimal(10,2)", "b": "decimal(5,1)"}},
        ["--map-column-hive c", "--table (again)"],
    ),
    (
        f"{ORDERS} --incremental append --check-column id --last-value -5 --merge-key id",
        INTO | {"watermark": "id", "start_after": "-5"},
        ["--merge-key"],
    ),
    (
        f"{ORDERS} --incremental lastmodified --check-column at --last-value '2026-03-04 02:00:00.0' --merge-key a,b",
        INTO | {"mode": "upsert", "key": ["a", "b"], "watermark": "at", "start_after": "2026-03-04 01:59:59.999999"},
        [],
    ),
    (
        f"{ORDERS} --hive-overwrite --incremental append --check-column id --last-value 5 --where 'a OR b'",
        INTO | {"mode": "replace", "source.where": "(a OR b) AND id > 5"},
        [],
    ),
    (
        f"""{IMPORT} -e "SELECT a, 'it''s', \\"b\\" FROM t WHERE \\$CONDITIONS" --hive-import --hive-table r.t """
        "--target-dir /tmp/t --where x",
        {"source.query": """SELECT a, 'it''s', "b" FROM t""", "target.table": "r.t", "mode": "append"},
        ["--target-dir", "--where"],
    ),
    (
        f"{IMPORT} --query 'SELECT 1 WHERE $CONDITIONS AND a OR b and $CONDITIONS;' "
        "--target-dir /in/x --as-parquetfile",
        {
            "source.query": "SELECT 1 WHERE (1 = 1) AND a OR b",
            "target.table": "sqoop.x",
            "target.location": "/in/x",
            "target.format": "parquet",
            "mode": "replace",
        },
        [],
    ),
    (
        f"{IMPORT} --table t --warehouse-dir hdfs://nn/in/ --append --hive-overwrite -z",
        {
            "source.table": "t",
            "target.table": "sqoop.t",
            "target.location": "hdfs://nn/in/t",
            "target.format": "text",
            "target.delimiter": ",",
            "mode": "append",
        },
        ["--hive-overwrite", "--compress"],
    ),
    (
        f"{IMPORT} --table t --hcatalog-database raw --hcatalog-table t --create-hcatalog-table "
        "--hcatalog-partition-keys y,m --hcatalog-partition-values 1,2 "
        """--hcatalog-storage-stanza 'STORED AS orcfile tblproperties ("orc.compress"="ZLIB")'""",
        {
            "source.table": "t",
            "target.table": "raw.t",
            "target.partition": {"y": "1", "m": "2"},
            "target.format": "orc",
            "target.properties": {"orc.compress": "ZLIB"},
            "mode": "append",
        },
        [],
    ),
    (
        f"sqoop import-all-tables {LOGIN} --hive-import --hive-database raw --exclude-tables a,b --warehouse-dir /w",
        {"source.tables": ["shop.*"], "source.exclude": ["a", "b"], "target.table": "raw.{table}", "mode": "append"},
        ["--warehouse-dir"],
    ),
    (
        "sqoop import --connect jdbc:postgresql://pg/erp --username u --table Orders --hive-import -- --schema sales",
        INTO | {"source.table": "sales.Orders"},
        [],
    ),
    (f"{EXPORT} --table totals --hcatalog-table t --hcatalog-database mart --batch", OUT, ["--batch"]),
    (
        f"{EXPORT} --table totals --export-dir /user/hive/warehouse/mart.db/t/ds=1/ --update-key a,b",
        OUT
        | {
            "source.leave_out": ["ds"],
            "source.where": "`ds` = '1'",
            "mode": "upsert",
            "key": ["a", "b"],
            "target.update_only": True,
        },
        [],
    ),
    (
        f"{EXPORT} --table totals --export-dir /elsewhere --update-key a --update-mode allowinsert --staging-table s",
        OUT | {"source.table": "{{ params.hive_table_for_totals }}", "mode": "upsert"},
        ["--update-key", "--staging-table"],
    ),
]


@pytest.mark.parametrize(("command", "step", "left_out"), CASES, ids=range(len(CASES)))
def test_a_command_becomes_a_step_and_the_rest_is_reported(command, step, left_out):
    pipeline, entry = imported(command)
    [made] = pipeline["steps"].values()
    assert (flat(made), list(entry.left_out)) == (step, left_out)


OPTIONS = f"""# The shop
import
--connect
jdbc:mysql://db/shop?useSSL=true&autoReconnect=true

--username
"etl"
--password
{PASSWORD}
"""
FORMS = {
    "lines": ORDERS.replace(" --", " \\\n  --"),
    "as pasted": "\ufeff$ " + ORDERS.replace(" --", " \\ \r\n\xa0--") + " \\",
    "no backslashes": ORDERS.replace(" --", "\n  --"),
    "bare url": ORDERS.replace("'jdbc", "jdbc").replace("true' ", "true "),
    "no program": ORDERS.removeprefix("sqoop "),
    "wrapped": f"nohup sudo -u sqoop $SQOOP_HOME/bin/{ORDERS} > log 2>&1 &",
    "captured": f"out=$({ORDERS} 2>&1)",
    "variables": f"PW='{PASSWORD}'\nT=Orders\n" + ORDERS.replace(f"'{PASSWORD}'", '"$PW"').replace("Orders", "${T}"),
    "escaped": ORDERS.replace(f"'{PASSWORD}'", '"k&\\$w;#%41"'),
    "options": OPTIONS + "--table\nOrd\\\n  ers\n--hive-import\n",
    "names options": "sqoop --options-file /etc/sqoop/shop.txt --table Orders --hive-import",
    "password file": ORDERS.replace(f"--password '{PASSWORD}'", "--password-file file:///etc/sqoop/pw"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_way_to_write_a_command_gives_the_same(form):
    pipeline, _ = imported(FORMS[form], files={"shop.txt": OPTIONS, "pw": PASSWORD})
    assert pipeline["pipeline"] == "orders" and flat(pipeline["steps"]["orders"]) == INTO
    connection = Connection.objects.get(name="mysql_shop")
    assert (connection.secrets, connection.settings["tls"]) == ({"password": PASSWORD}, "required")


@pytest.mark.parametrize(("folder", "location"), [("/in/orders/$1/$2", "/in/orders"), ("/in/$1/$2/orders", None)])
def test_a_folder_for_each_day_becomes_a_partition(folder, location):
    target = imported(f"{IMPORT} --query q --target-dir {folder}")[0]["steps"]["orders"]["target"]
    assert (target["partition"], target.get("location")) == ({"ds": "{{ params.arg1 }}-{{ params.arg2 }}"}, location)


def test_a_script_is_one_pipeline_in_its_order():
    script = f"""hive -e 'DROP TABLE x'
        for t in a b; do {IMPORT} --table $t --hive-import; done
        sqoop job --create inc -- import {LOGIN} --table c --hive-import --incremental append --check-column id
        sqoop job --exec inc -- --hive-table c2
        sqoop job --exec elsewhere
        if [ -f ready ]; then sqoop eval {LOGIN} --query 'DELETE FROM t'; fi
        unused() {{ {IMPORT} --table never; }}
        sqoop merge --onto a
        sqoop job --create a --export {LOGIN} --table t --hcatalog-table t"""
    pipeline, entry = imported(script)
    steps = pipeline["steps"]
    assert {name: step.get("after") for name, step in steps.items()} == {
        "a": None,
        "b": ["a"],
        "inc": ["b"],
        "eval": ["inc"],
        "a_2": ["inc", "eval"],
    }
    assert (steps["inc"]["target"]["table"], steps["eval"]["when"]) == ("default.c2", "params.if_line_6")
    assert list(entry.left_out) == ["line 1: hive", "line 5: sqoop job", "line 8: sqoop merge", "line 7: sqoop"]
    assert (pipeline["pipeline"], Connection.objects.filter(kind="mysql").count()) == ("shop", 1)


def test_what_the_script_does_not_hold_is_asked_for():
    script = 'sqoop import --connect jdbc:mysql://$HOST/shop --username etl --password "k&$w" --table $1 --hive-import'
    report = import_sqoop(script, "the tests")
    assert not report.has_saved and [question.key for question in report.entries[-1].questions] == ["HOST", "arg1"]
    report = import_sqoop(script, "the tests", answers={"HOST": "db"}, is_preview=True)
    assert [(q.key, q.is_secret) for q in report.entries[0].questions] == [("mysql_shop.password", True)]
    pipeline, _ = imported(script, answers={"HOST": "db", "mysql_shop.password": PASSWORD})
    assert list(pipeline["params"]) == ["arg1"] and Connection.objects.get(kind="mysql").secrets["password"] == PASSWORD


def test_a_login_is_shared_only_with_the_same_login():
    imported(ORDERS)
    scripts = [
        ORDERS,
        ORDERS.replace(f"--password '{PASSWORD}'", "-P"),
        ORDERS.replace("%41", "x"),
        ORDERS.replace("db/", "db:1/"),
    ]
    used = [imported(script)[0]["steps"]["orders"]["source"]["connection"] for script in scripts]
    assert used == ["mysql_shop", "mysql_shop", "mysql_shop_2", "mysql_shop_3"]
    assert Connection.objects.get(name="mysql_shop").secrets == {"password": PASSWORD}


def test_a_password_can_be_given_at_a_second_import():
    script = ORDERS.replace(f"--password '{PASSWORD}'", "-P")
    imported(script)
    imported(script, answers={"mysql_shop.password": PASSWORD})
    assert Connection.objects.get(kind="mysql").secrets == {"password": PASSWORD}
    assert not import_sqoop(script, "the tests", answers={"mysql_shop.host": "other"}).has_saved


def test_the_target_is_the_hive_that_is_named():
    script = f"{ORDERS} --hs2-url jdbc:hive2://other:10000/default --hs2-user etl"
    targets = [imported(script, hive=hive)[0]["steps"]["orders"]["target"] for hive in ("", "hiveserver2_default")]
    assert [target["connection"] for target in targets] == ["hiveserver2_2", "hiveserver2_default"]


def test_nothing_is_saved_unless_all_is(name):
    report = import_sqoop(ORDERS, "the tests", hive="nowhere")
    assert "no Connection “nowhere”" in report.entries[-1].problem and not Connection.objects.filter(kind="mysql")
    saves = [(ORDERS, False), (ORDERS, False), (f"{ORDERS} -m 2", False), (f"{ORDERS} -m 2", True)]
    reports = [import_sqoop(text, "the tests", name=name, saves_pipeline=True, replace=again) for text, again in saves]
    assert [report.entries[-1].outcome for report in reports] == ["created", "unchanged", "skipped", "updated"]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("ls -l", "no sqoop import"),
        ("sqoop import --table t", "no --connect"),
        (f"\n{IMPORT} --hive-import", "line 2.*no --table"),
        (f"{IMPORT} --table --hive-import", "--table has no value"),
        (f"{IMPORT} --table t --query q", "both"),
        (f"{IMPORT} --query q --hive-import", "--hive-table"),
        (f"{IMPORT} canary --table t", "after --password is no option"),
        (f"{IMPORT} --table t \u2013hive-import", "long dash"),
        (f"{ORDERS} --where \u201ca = 1\u201d", "straight quotes"),
        (f"{ORDERS} --hive-partition-key ds", "partition value"),
        (f"{IMPORT} --table t --hbase-table t", "ssh Step"),
        (ORDERS.replace(f"'{PASSWORD}'", PASSWORD), "single quotes"),
        (f"sqoop --options-file {__file__}", "needs the options file “test_sqoop.py”"),
        ("sqoop --options-file itself", "names another"),
        ("for a in {1..99}; do sqoop --options-file large; done", "characters long"),
        (f"for a in {{1..1001}}; do {ORDERS}; done", "too many Steps"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_command_that_cannot_be_honoured_is_refused_by_its_cause(script, cause):
    files = {"itself": "--options-file\nitself", "large": "import\n" + "# x\n" * 100_000}
    with pytest.raises(Problem, match=cause) as refusal:
        import_sqoop(script, "the tests", files=files)
    assert "canary" not in str(refusal.value) and "k&" not in str(refusal.value)
