import json

from connections.importers import hive_site, jdbc
from connections.models import Connection
from pipelines.models import Variable
from tests.support.hub import cli


def test_an_imported_connection_works(hub, sandbox, name):
    text = f"AIRFLOW_CONN_{name.upper()}={sandbox.addresses()['mysql']}&cursor=dictcursor\nAIRFLOW_CONN_X=mongo://h"
    imported = cli("connections", "import", "-", stdin=text)
    assert imported.returncode == 0 and f"Connection {name}: created" in imported.stdout
    assert "Not carried over: cursor." in imported.stdout and "Connection x: skipped" in imported.stdout
    assert json.loads(cli("query", name, "SELECT 7 AS n", "--json").stdout) == [{"n": 7}]


def test_a_file_of_which_nothing_can_be_imported_fails(state):
    refused = cli("connections", "import", "-", stdin="aws_nowhere=aws://id:key@")
    assert refused.returncode == 1 and "--set aws_nowhere.bucket=VALUE" in refused.stdout


def test_variables_import(state, name):
    report = json.loads(cli("variables", "import", "-", "--json", stdin=json.dumps({name: "EU"})).stdout)
    assert (report["entries"][0]["outcome"], Variable.objects.get(name=name).value) == ("created", "EU")


def test_the_files_that_a_script_names_are_found_beside_it(hub, name, tmp_path):
    (tmp_path / "pw").write_text("secret\n")
    (tmp_path / "db.txt").write_text(
        f"--connect\njdbc:mysql://db/{name}\n--username\netl\n--password-file\nfile:///a/pw"
    )
    (tmp_path / "job.sh").write_text("sqoop import --options-file $CONF/db.txt --table $1 --hive-import")
    printed = cli("import", "sqoop", tmp_path / "job.sh", "--set", "arg1=orders")
    assert printed.stdout.startswith("pipeline: orders\n") and "ends in a line break" in printed.stderr
    connection = Connection.objects.get(name=f"mysql_{name}")
    assert connection.secrets == {"password": "secret\n"}
    connection.delete()


def test_a_real_servers_hive_site_and_jdbc_url_reach_it(sandbox):
    port = sandbox.port("hiveserver2")
    found, _ = hive_site.read((sandbox.subfolder("conf") / "hive-site.xml").read_text())
    # The sandbox gives it on the command line.
    found[0].settings["port"] = port
    found.append(jdbc.read(f"jdbc:hive2://127.0.0.1:{port}/default;user=hive"))
    assert [one.connector.kind for one in found] == ["hiveserver2", "metastore", "mysql", "hiveserver2"]
    for one in found:
        with one.connector(**one.settings).browse() as catalog:
            assert {"default", "metastore"} & set(catalog.databases())
