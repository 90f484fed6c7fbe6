import json
from urllib.parse import urlsplit

from playwright.sync_api import expect

from connections.models import Connection
from pipelines.models import Variable
from tests.browser.actions import field, follow, press, run_is, sees


def upload(page, label, name, text):
    field(page, label).set_input_files({"name": name, "mimeType": "text/plain", "buffer": text.encode()})


def answers_of(page):
    answers = []
    page.on("response", lambda response: response.request.method == "POST" and answers.append(response))
    return answers


def test_airflows_export_is_previewed_completed_and_imported(page, hub, name):
    export = {
        f"{name}_shop": {
            "conn_type": "mysql",
            "host": "db",
            "login": "u",
            "password": "canary",
            "extra": '{"iam": true}',
        },
        f"{name}_aws": "aws://id:canary@",
        f"{name}_old": "mysql://u@old",
        f"{name}_mongo": "mongo://h",
    }
    answers = answers_of(page)
    follow(page, "Connections")
    follow(page, "Import")
    upload(page, "Or upload it", "connections.json", json.dumps(export))
    press(page, "Preview")
    sees(page, "IAM token")
    assert not Connection.objects.filter(name__startswith=name)
    field(page, "Bucket").fill("lake")
    field(page, f"Import {name}_old").uncheck()
    press(page, "Preview again")
    sees(page, "s3://lake")
    press(page, "Import")
    sees(page, "Imported: 2 created, 1 skipped.")
    saved = Connection.objects.filter(name__startswith=name)
    assert [connection.secrets for connection in saved] == [{"secret_key": "canary"}, {"password": "canary"}]
    assert len(answers) == 3 and not any("canary" in answer.text() for answer in answers)
    saved.delete()


def test_a_change_to_the_text_needs_a_new_preview(page, hub, name):
    page.goto(f"{hub.url}/import/variables/")
    text = page.get_by_label("Paste Airflow's variables")
    upload(page, "Or upload it", "huge.json", "x" * (3 << 20))
    assert "over 2 MB" in field(page, "Or upload it").evaluate("input => input.validationMessage")
    text.fill("{broken")
    press(page, "Preview")
    sees(page, "not valid JSON")
    text.fill(json.dumps({name: "old"}))
    press(page, "Preview")
    sees(page, "3 characters")
    text.fill(json.dumps({name: "<b>new</b>"}))
    expect(page.get_by_role("button", name="Import", exact=True)).to_have_count(0)
    press(page, "Preview")
    press(page, "Import")
    sees(page, "Imported: 1 created.")
    assert Variable.objects.get(name=name).value == "<b>new</b>"


def test_a_pasted_sqoop_command_runs(page, hub, sandbox, mysql, hive, database, table, name):
    mysql.fill(table, "id INT PRIMARY KEY", [(1,), (2,)])
    server, answers = urlsplit(sandbox.addresses()["mysql"]), answers_of(page)
    follow(page, "Pipelines")
    follow(page, "Import from Sqoop")
    page.get_by_label("Paste a Sqoop command").fill(
        f"sqoop --options-file /etc/sqoop/shop.txt --table $1 --split-by id \\\n --hive-import --hive-table {table}"
    )
    press(page, "Preview")
    sees(page, "needs the options file “shop.txt”")
    options = (
        f"import\n--connect\njdbc:mysql://{server.hostname}:{server.port}/{database}\n--username\n{server.username}\n-P"
    )
    upload(page, "Options or password files that it names", "shop.txt", options)
    press(page, "Preview")
    field(page, "Password").fill(server.password)
    page.get_by_label("arg1").fill(name)
    press(page, "Preview again")
    sees(page, f"table: {name}\n")
    press(page, "Import")
    sees(page, "Imported")
    assert not any(server.password in answer.text() for answer in answers)
    follow(page, f"Open {name}")
    press(page, "Run now")
    run_is(page, "Succeeded")
    assert hive.rows(table) == [(1,), (2,)]
