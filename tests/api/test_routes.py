import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import urllib3
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from accounts.models import Role
from hivehub.api import bodies
from hivehub.api.routing import all_routes
from pipelines import library, shared
from pipelines.models import Run, Target, Watermark
from tests.support.hub import connect, save, sql, start, unique, value, wait
from tests.support.waiting import until


def test_the_document_has_every_route_with_its_role(hub):
    spec = Client().get("/api/v1/openapi.json").json()
    operations = {(method.upper(), path): one for path, both in spec["paths"].items() for method, one in both.items()}
    assert {key: one["x-role"] for key, one in operations.items()} == {
        (route.method, f"/api/v1{route.path}"): route.role.label.lower() for route in all_routes()
    }
    assert len({one["operationId"] for one in operations.values()}) == len(operations)
    assert all(one["summary"] and one["security"] for one in operations.values())


def test_a_cookie_is_no_token(web, api):
    response = web.post("/api/v1/runs", {"pipeline": "any"}, content_type="application/json")
    assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")
    assert api.refusal("GET", "/runs", {"Authorization": "Bearer guess"})[0] == 401


def test_a_run_is_started_and_followed(api):
    pipeline = save({"a": value("item * params.n", for_each="[1, 2]"), "b": sql("SELECT 1.50, 2")}, params={"n": 1})
    run = api("POST", "/runs", pipeline=pipeline.name, params={"n": 3}, date="2026-03-04")
    until(lambda: not api("GET", f"/runs/{run['id']}/progress")["is_active"])
    run = api("GET", f"/runs/{run['id']}")
    assert (run["status"], run["ds"], run["started_by"]) == ("succeeded", "2026-03-04", api.user.username)
    assert [item["value"] for item in run["steps"][0]["items"]] == [3, 6]
    [listed] = api("GET", f"/runs?pipeline={pipeline}&status=succeeded")["items"]
    assert listed["steps"][1] == run["steps"][1] | {"value": "1.50"}
    assert "SELECT 1.50" in "".join(piece["text"] for piece in api("GET", f"/runs/{run['id']}/logs")["items"])
    assert "a[1]" in [attempt["step"] for attempt in api("GET", f"/runs/{run['id']}/attempts")["items"]]


def test_a_long_value_is_given_whole(api, hub):
    run = hub.succeed({"text": value("'x' * 5000"), "number": value("[7] * 3000")})
    assert [step["value"] for step in api("GET", f"/runs/{run.id}")["steps"]] == ["x" * 5000, [7] * 3000]


def test_a_trigger_that_is_repeated_at_once_starts_one_run(api, hub):
    pipeline = save(value("1"), params={"n": 1})
    headers = {"Authorization": f"Bearer {api.token}", "Idempotency-Key": "k"}

    def trigger(_):
        return urllib3.request("POST", f"{hub.url}/api/v1/runs", json={"pipeline": pipeline.name}, headers=headers)

    with ThreadPoolExecutor(8) as pool:
        ids = {response.json()["id"] for response in pool.map(trigger, range(8))}
    assert ids == {pipeline.runs.get().id}
    assert api.refusal("POST", "/runs", headers, pipeline=pipeline.name, params={"n": 2})[0] == 409
    assert api("POST", "/runs", headers, pipeline=save(value("1")).name)["id"] not in ids


def test_a_refused_trigger_does_not_use_up_its_key(api):
    pipeline, key = save(value("1"), params={"n": 1}), {"Idempotency-Key": "k"}
    assert api.refusal("POST", "/runs", key, pipeline=pipeline.name, params={"n": "x"})[0] == 400
    assert api("POST", "/runs", key, pipeline=pipeline.name, params={"n": 2})["params"] == {"n": 2}


def test_paging_gives_each_run_once_though_more_arrive(api):
    pipeline = save(value("1"))
    earlier, seen, after = [start(pipeline).id for _ in range(5)], [], ""
    while after is not None:
        page = api("GET", f"/runs?pipeline={pipeline}&limit=2&after={after}")
        seen, after = seen + [run["id"] for run in page["items"]], page["next"]
        start(pipeline)
    assert seen == earlier[::-1]


def test_a_page_of_long_runs_ends_early_and_loses_none(api, monkeypatch):
    monkeypatch.setattr("hivehub.api.routes.runs.STEPS_ON_A_PAGE", 4)
    pipeline = save({"a": value("1"), "b": value("2")})
    ids = [start(pipeline).id for _ in range(3)][::-1]
    first = api("GET", f"/runs?pipeline={pipeline}")
    second = api("GET", f"/runs?pipeline={pipeline}&after={first['next']}")
    assert [[run["id"] for run in page["items"]] for page in (first, second)] == [ids[:2], ids[2:]]
    assert second["next"] is None


def test_no_list_asks_more_of_the_database_as_it_grows(api, sandbox):
    pipeline, target = save(value("0")), Target.objects.create(identity=unique("hive/raw.t"))

    def grow(size):
        library.save({"pipeline": pipeline.name, "steps": {f"s{n}": sql("SELECT 1") for n in range(size)}}, "tester")
        shared.set_variable(unique("v"), "", False, "tester")
        shared.set_pool(unique("pool"), 1, "tester")
        connect(sandbox.addresses()["mysql"])
        Watermark.objects.create(target=target, pipeline=save(value("1")), is_for_append=True)
        return wait(start(pipeline))

    def queries(run):
        paths = [route.path for route in all_routes() if route.method == "GET" and route.subject in subjects]
        counts = {}
        for path in paths:
            with CaptureQueriesContext(connection) as captured:
                api("GET", path.format(id=run.id, number=2, name=pipeline if "pipelines" in path else "mysql_default"))
            counts[path] = sum(query["sql"].startswith("SELECT") for query in captured)
        return counts

    subjects = {"pipelines", "runs", "connections", "variables", "pools", "watermarks"}
    before = queries(grow(1))
    grow(2)
    assert queries(grow(6)) == before
    assert max(before.values()) <= 5
    target.delete()


def test_two_edits_of_one_version_cannot_both_win(api, hub, name):
    assert api("POST", "/pipelines", definition={"pipeline": name, "steps": {"a": value("0")}})["version"] == 1

    def edit(number):
        body = {"base_version": 1, "definition": {"pipeline": name, "steps": {"a": value(str(number))}}}
        headers = {"Authorization": f"Bearer {api.token}"}
        return urllib3.request("PUT", f"{hub.url}/api/v1/pipelines/{name}", json=body, headers=headers).status

    with ThreadPoolExecutor(6) as pool:
        statuses = list(pool.map(edit, range(1, 7)))
    assert sorted(statuses) == [200, 409, 409, 409, 409, 409]
    winner = statuses.index(200) + 1
    assert edit(winner) == 200  # sent again, as after a lost answer
    assert f"+    expression: '{winner}'" in api("GET", f"/pipelines/{name}/versions/2")["diff"]
    assert api.refusal("POST", f"/pipelines/{name}/versions/1/restore", base_version=1)[0] == 409
    assert api("POST", f"/pipelines/{name}/versions/1/restore", base_version=2)["version"] == 3
    assert api("GET", f"/pipelines/{name}/versions/3?against=1")["diff"] == ""
    assert (
        "already a Pipeline"
        in api.refusal("POST", "/pipelines", definition={"pipeline": name, "steps": {"b": value("0")}})[1]
    )


def test_a_limited_connection_is_refused_on_every_way_to_it(api, api_as, local, sandbox):
    editor, name = api_as(Role.EDITOR), connect(sandbox.addresses()["mysql"])
    api("POST", "/groups", name=name)
    assert local("connections", "limit", name, name) == f"“{name}” is limited to {name}.\n"
    theirs, mine = save(sql("SELECT 1", name)), {"pipeline": unique("p"), "steps": {"a": sql("SELECT 1", name)}}
    attempts = [
        editor.refusal("POST", "/query", connection=name, sql="SELECT 1"),
        editor.refusal("POST", f"/connections/{name}/test"),
        editor.refusal("POST", "/pipelines", definition=mine),
        editor.refusal("POST", "/apply", files=[{"path": "a.yaml", "text": json.dumps(mine)}], dry_run=True),
        editor.refusal("POST", "/runs", pipeline=theirs.name),
        editor.refusal("POST", "/runs", {"Idempotency-Key": "k"}, pipeline=theirs.name),
        editor.refusal("DELETE", f"/pipelines/{theirs}"),
    ]
    assert {(status, "limited to the group" in error) for status, error in attempts} == {(403, True)}
    assert not Run.objects.filter(pipeline=theirs)


def test_no_secret_is_given_back(api, api_as, name):
    answers = [
        api("POST", "/connections", name=name, uri="mysql://me:canary@db"),
        api("GET", f"/connections/{name}"),
        api("PUT", f"/variables/{name}", value="canary", is_secret=True),
        api("GET", "/variables?limit=200"),
        api.refusal("POST", "/connections", name=name, uri=["canary"], files={"keytab": "canary!"}),
    ]
    assert "canary" not in str(answers)
    assert "settings" not in api_as(Role.VIEWER)("GET", f"/connections/{name}")
    api("DELETE", f"/connections/{name}")


def test_a_job_is_its_users_alone_and_can_be_cancelled(api, api_as, mysql):
    job = api("POST", "/query", connection="mysql_default", sql="SELECT SLEEP(30)")
    path = f"/jobs/{job['id']}"
    assert api_as(Role.ADMIN).refusal("GET", path)[0] == 404
    api("DELETE", path)
    assert until(lambda: api("GET", path)["error"], 30) == "Cancelled."


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "message"),
    [
        ("GET", "/nothing", None, 404, "no such route"),
        ("GET", "/runs/1/nothing", None, 404, "no such route"),
        ("PATCH", "/runs", None, 405, "takes GET, POST"),
        ("GET", f"/runs/{10**30}", None, 404, "There is no Run"),
        ("GET", "/runs/x", None, 422, "id: Input should be a valid integer"),
        ("GET", "/runs?limit=201", None, 422, "limit:"),
        ("GET", "/runs?after=x", None, 400, "after:"),
        ("GET", "/runs?pipeline=a%00", None, 400, "NUL"),
        ("POST", "/runs", {"pipeline": "nothing"}, 404, "There is no Pipeline"),
        ("POST", "/runs", {"pipeline": "a", "parms": {}}, 422, "parms: There is no such key."),
        ("POST", "/runs", None, 422, "body: Field required"),
        ("POST", "/runs", b"{", 400, "not valid JSON"),
        ("POST", "/runs", b"[]", 400, "JSON object"),
        ("POST", "/runs", b'{"pipeline": "\\ud800"}', 400, "not valid JSON"),
        ("POST", "/runs", b'{"params": {"a": NaN}}', 400, "not valid JSON"),
        pytest.param("POST", "/runs", b"[" * 100_000, 400, "not valid JSON", id="deep"),
        pytest.param("POST", "/runs", {"params": [0] * bodies.MOST_VALUES}, 413, "200,000 values", id="wide"),
        pytest.param("POST", "/runs", b" " * (bodies.LARGEST + 1), 413, "8 MB", id="large"),
        ("POST", "/pipelines", {"definition": {"a": json.loads("[" * 40 + "]" * 40)}}, 400, "30 levels"),
        ("POST", "/pipelines", {"definition": {"pipeline": "a", "step": {}}}, 400, "Did you mean “steps”?"),
        ("POST", "/apply", {"files": [{"path": "a.yaml", "text": "\npipeline: a\nx: 1"}]}, 400, "a.yaml, line 3"),
        ("POST", "/apply", {"files": [], "prune": True}, 400, "name the repository"),
    ],
)
def test_a_mistake_gets_its_status_and_a_message(api, method, path, body, status, message):
    response = api.send(method, path, body)
    assert (response.status_code, message in response.json()["error"]) == (status, True), response.text


def test_a_script_is_never_read_from_the_servers_disk(api):
    text = "pipeline: a\nsteps: {a: {kind: sql, connection: mysql_default, sql_file: README.md}}"
    assert "was not sent" in api.refusal("POST", "/apply", files=[{"path": "a.yaml", "text": text}])[1]
