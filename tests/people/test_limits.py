"""A Connection that is limited to a group, by every way of using one; and what is for admins."""

from types import SimpleNamespace

import pytest
from django import db
from django.test import Client
from django.test.utils import CaptureQueriesContext

from accounts import people, tokens
from accounts.models import Role
from connections import upkeep
from connections.models import Connection
from connections.permissions import Refused
from pipelines import library, permissions, shared
from pipelines.engine import backfills, commands, firing
from pipelines.models import Pipeline, Run
from tests.support.hub import connect, copy, sql, unique, value, wait
from tests.support.pages import HTMX, finished
from tests.support.people import ACTOR, group, limited, person, signed_in

REFUSAL = "is limited to the group"


@pytest.fixture(scope="module")
def team(hub, sandbox):
    own = group()
    return SimpleNamespace(
        group=own,
        member=person(Role.EDITOR, own),
        outsider=person(Role.EDITOR, group()),
        mysql=limited(connect(sandbox.addresses()["mysql"]), own),
    )


def save(user, steps, **settings):
    steps = {"step": steps} if "kind" in steps else steps
    return library.save({"pipeline": unique("p"), "steps": steps} | settings, str(user))[0]


def test_each_page_that_uses_it_is_for_the_group(team):
    name, table = team.mysql, {"database": "shop", "table": "products"}
    asks = {
        "shop": lambda web: web.get(f"/browse/{name.upper()}/databases/"),
        "price": lambda web: web.get(f"/browse/{name}/sample/", table),
        "Works": lambda web: web.post(f"/connections/{name}/test/"),
        "4242": lambda web: web.post("/console/run/", {"connection": name, "sql": "SELECT 4200 + 42"}),
        "weight_kg": lambda web: web.get("/console/columns/", {"connection": name, **table}),
        "products": lambda web: web.get("/transfers/new/picker/", {"source": name, "database": "shop"}),
        "Duplicate": lambda web: web.get(f"/connections/{name}/"),
    }
    member, outsider = signed_in(team.member), signed_in(team.outsider)
    for expected, ask in asks.items():
        assert expected in finished(member, ask(member))
        assert (answer := ask(outsider)).status_code == 403 and REFUSAL in answer.text, expected
    for page in ("/console/", "/browse/", "/transfers/new/"):
        assert name in member.get(page).text and name not in outsider.get(page).text, page
    assert f"/connections/{name}/" not in outsider.get("/connections/").text


def test_an_outsider_cannot_change_open_or_replace_it(team, sandbox):
    connection, web = Connection.objects.named(team.mysql), signed_in(team.outsider)
    fields = {"name": team.mysql, "host": "127.0.0.1", "port": sandbox.port("mysql"), "user": "x", "action": "test"}
    for path in ("", "delete/", "groups/"):
        assert web.post(f"/connections/{team.mysql}/{path}", fields).status_code == 403
    with pytest.raises(Refused, match=REFUSAL):
        upkeep.save(connection, upkeep.from_uri(team.mysql, "mysql://x@127.0.0.1")[0], str(team.outsider))
    with pytest.raises(Refused, match="Only an admin may change which groups"):
        upkeep.save(connection, connection.connector(), str(team.member), groups=[])
    assert Connection.objects.named(team.mysql).groups == [team.group]


def test_an_editor_keeps_a_new_connection_to_their_own_group(team, name):
    fields = {"name": name, "host": "127.0.0.1", "port": 1, "user": "x", "tls": "preferred", "groups": team.group}
    assert "HX-Redirect" not in signed_in(team.outsider).post("/connections/-/new/mysql/", fields, headers=HTMX)
    assert "HX-Redirect" in signed_in(team.member).post("/connections/-/new/mysql/", fields, headers=HTMX)
    del fields["groups"]
    assert "HX-Redirect" in signed_in(team.member).post(f"/connections/{name}/", fields, headers=HTMX)
    assert Connection.objects.named(name).groups == [team.group]


def test_deleting_its_group_does_not_open_it(team, sandbox):
    name = limited(connect(sandbox.addresses()["mysql"]), gone := group())
    people.delete_group(people.group_named(gone), ACTOR)
    assert signed_in(team.outsider).get(f"/browse/{name}/").status_code == 403


def test_an_outsider_can_neither_save_nor_steer_a_pipeline_with_it(team):
    pipeline = save(team.member, sql("SELECT 1", team.mysql), schedule="@yearly")
    run = wait(commands.start(pipeline, str(person(Role.OPERATOR, team.group))))
    assert run.status == "succeeded"
    caller, actor = {"kind": "run_pipeline", "pipeline": pipeline.name}, str(team.outsider)
    day = run.interval_start.date()
    for attempt in (
        lambda: save(actor, sql("SELECT 1", team.mysql)),
        lambda: save(actor, copy({"connection": team.mysql, "table": "shop.products"}, "default.stolen")),
        lambda: save(actor, caller),
        lambda: commands.start(save(team.member, caller), actor),
        lambda: library.save({"pipeline": pipeline.name, "steps": {"step": value("1")}}, actor),
        lambda: library.delete(pipeline, actor),
        lambda: commands.start(pipeline, actor),
        lambda: commands.retry(run, actor),
        lambda: commands.mark(run.step_runs.get(), "skipped", actor),
        lambda: firing.set_paused(pipeline, True, actor),
        lambda: backfills.start(pipeline, day, day, "all", 1, actor=actor),
    ):
        with pytest.raises(Refused, match=REFUSAL):
            attempt()
    assert pipeline.runs.count() == pipeline.versions.count() == 1


def test_an_earlier_run_stays_the_groups_when_its_pipeline_no_longer_is(team):
    run = wait(commands.start(save(team.member, sql("SELECT 1", team.mysql)), ACTOR))
    library.save({"pipeline": run.pipeline.name, "steps": {"step": value("1")}}, str(team.member))
    with pytest.raises(Refused, match=REFUSAL):
        commands.retry(Run.objects.get(id=run.id), str(team.outsider))


def test_a_name_given_by_a_variable_is_checked_too(team, name):
    shared.set_variable(name, "mysql_default", False, ACTOR)
    pipeline = save(team.outsider, step := sql("SELECT 1", f"{{{{ var.{name} }}}}"))
    shared.set_variable(name, team.mysql, False, ACTOR)
    with pytest.raises(Refused, match=REFUSAL):
        save(team.outsider, step)
    assert REFUSAL in wait(commands.start(Pipeline.objects.named(pipeline.name), ACTOR)).error


def test_a_name_that_is_only_known_in_the_run_is_checked_there(team, sandbox):
    metastore = limited(connect(sandbox.addresses()["metastore"]), team.group)
    step = value("max_partition('no_such_table', metastore_conn_id=params.store)")
    outcomes = {
        (team.member, team.member): "has no table",
        (team.outsider, team.member): REFUSAL,
        (team.member, team.outsider): REFUSAL,
    }
    for (author, starter), error in outcomes.items():
        pipeline = save(author, step, params={"store": "metastore_default"})
        assert error in wait(commands.start(pipeline, str(starter), {"store": metastore})).error


def test_a_pipeline_runs_with_the_present_groups_of_its_author(team):
    author = person(Role.EDITOR, team.group)
    pipeline = save(author, sql("SELECT 1", team.mysql))
    people.change(author, ACTOR, is_active=False)
    assert wait(commands.start(pipeline, ACTOR)).status == "succeeded" and not permissions.is_stranded(pipeline)
    people.change(author, ACTOR, groups=[])
    assert f"{author} is not in it" in wait(commands.start(pipeline, ACTOR)).error
    library.save(pipeline.definition.content, str(team.member))
    assert wait(commands.start(Pipeline.objects.named(pipeline.name), ACTOR)).status == "succeeded"


@pytest.mark.parametrize("link", ["storage", "tunnel"])
def test_a_limit_holds_through_a_link(team, sandbox, link, name):
    uri = sandbox.addresses()["storage"] if link == "storage" else "ssh://etl:secret@127.0.0.1:1"
    inner = limited(connect(uri), team.group)
    outer, web = connect(sandbox.addresses()["hiveserver2"], **{link: inner}), signed_in(team.outsider)
    assert REFUSAL in web.get(f"/browse/{outer}/databases/").text
    assert outer not in web.get("/console/").text
    with pytest.raises(Refused, match=REFUSAL):
        save(team.outsider, sql("SELECT 1", outer))
    fields = {"name": name, "host": "127.0.0.1", "port": 1, link: inner, "action": "test"}
    assert REFUSAL in web.post("/connections/-/new/hiveserver2/", fields, headers=HTMX).text


def test_the_files_of_a_limited_storage_are_for_the_group(team, tmp_path):
    (tmp_path / "wages.csv").write_text("id\n1\n")
    storage = limited(connect("file:///", path=str(tmp_path)), team.group)
    member, outsider, asked = signed_in(team.member), signed_in(team.outsider), {"file": "wages.csv"}
    assert "wages.csv" in finished(member, member.get(f"/files/{storage}/folder/"))
    for answer in (
        outsider.get(f"/files/{storage}/folder/"),
        outsider.get(f"/files/{storage}/sample/", asked),
        outsider.put(f"/files/{storage}/upload/?name=a.csv", "id"),
    ):
        assert REFUSAL in answer.text


def test_what_a_limited_connection_writes_to_is_not_an_outsiders_to_change(team, sandbox):
    storage = connect("s3://key:secret@bucket/path?endpoint_url=http://127.0.0.1:1")
    limited(connect(sandbox.addresses()["hiveserver2"], storage=storage), team.group)
    assert signed_in(team.outsider).post(f"/connections/{storage}/").status_code == 403
    assert "Save" in signed_in(team.member).get(f"/connections/{storage}/").text


@pytest.mark.parametrize(
    "uri",
    [
        "hive-cli://127.0.0.1:1/default",
        "ssh://etl:secret@127.0.0.1:1",
        "file:///tmp",
        "mysql://root@localhost/db?unix_socket=/nowhere/mysql.sock",
        "s3://bucket/path",
        "kerberos://etl@EXAMPLE.COM",
        "hiveserver2://127.0.0.1:1/default?principal=hive/_HOST@EXAMPLE.COM",
        "hiveserver2://etl@127.0.0.1:1/default?proxy_user=payroll",
    ],
)
def test_what_takes_from_the_worker_is_set_up_by_admins(team, admin, name, uri):
    connector, _ = upkeep.from_uri(name, uri)
    with pytest.raises(Refused, match="Only an admin may set up"):
        upkeep.save(Connection(), connector, str(team.member))
    web = signed_in(team.member)
    fields = {key: value for key, value in connector.model_dump().items() if value} | {"action": "test"}
    assert "Only an admin may set up" in web.post(f"/connections/-/new/{connector.kind}/", fields, headers=HTMX).text
    saved = upkeep.save(Connection(), connector, str(admin))
    assert "Read-only" in web.get(f"/connections/{name}/").text
    assert web.post(f"/connections/{name}/").status_code == web.post(f"/connections/{name}/delete/").status_code == 403
    upkeep.delete(saved, ACTOR)


def test_what_runs_on_the_worker_is_written_by_admins_and_run_by_operators(team, admin):
    python = {"kind": "python", "function": "reports.anything"}
    ssh = {"kind": "ssh", "connection": connect("ssh://etl:secret@127.0.0.1:1"), "command": "true"}
    for step in (python, ssh, sql("SELECT 1", "hive_cli_default")):
        with pytest.raises(Refused, match=r"(?i)only (an )?admin"):
            save(team.member, step)
        assert permissions.may_run(person(Role.OPERATOR), save(admin, step))
    with pytest.raises(Refused, match="Only an admin"):
        library.save({"pipeline": save(admin, python).name, "steps": {"step": value("1")}}, str(team.member))
    answer = signed_in(team.member).post("/console/run/", {"connection": "hive_cli_default", "sql": "SELECT 1"})
    assert "only admins may use it" in answer.text


def test_only_an_admin_acts_in_hive_as_someone_else(team, sandbox):
    hive = connect(sandbox.addresses()["hiveserver2"], as_owner=True)
    with pytest.raises(Refused, match="may name someone else"):
        save(team.member, sql("SELECT 1", hive), owner="payroll")
    with pytest.raises(Refused, match="act as someone else"):
        save(team.member, sql("SELECT 1", "hiveserver2_default", proxy_user="payroll"))
    assert save(team.member, sql("SELECT 1", hive), owner=str(team.member)).version.number == 1


def test_a_limit_holds_for_a_token(team):
    for user, status in ((team.member, 200), (team.outsider, 403)):
        headers = {"Authorization": f"Bearer {tokens.create(user, unique('t'), ACTOR)}"}
        pipeline = save(team.member, sql("SELECT 1", team.mysql))
        for path, body in {
            "query": {"connection": team.mysql, "sql": "SELECT 1"},
            f"connections/{team.mysql}/test": {},
            "runs": {"pipeline": pipeline.name},
        }.items():
            answer = Client().post(f"/api/v1/{path}", body, "application/json", headers=headers)
            assert answer.status_code == status, answer.text


def test_the_list_takes_no_more_queries_as_it_grows(team, sandbox):
    def queries():
        with CaptureQueriesContext(db.connection) as asked:
            assert web.get("/connections/").status_code == 200
        return len(asked)

    web = signed_in(team.member)
    before = queries()
    for _ in range(3):
        save(team.member, sql("SELECT 1", limited(connect(sandbox.addresses()["mysql"]), team.group)))
    assert queries() == before
