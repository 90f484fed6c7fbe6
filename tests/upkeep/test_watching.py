"""Metrics, JSON logs, the heartbeat, the health page and the doctor."""

import json
import socket
from datetime import timedelta

import pytest
import urllib3
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from accounts import tokens
from accounts.models import User
from hivehub import processes
from hivehub.sandbox import downloads
from pipelines.engine import chores, health, monitor
from pipelines.models import StepRun
from pipelines.models.upkeep import Chore
from tests.support import fakes
from tests.support.hub import copy, save, start, unique, value
from tests.support.waiting import until


def scrape(url, token):
    answer = urllib3.request("GET", f"{url}/metrics", headers={"Authorization": f"Bearer {token}"})
    if answer.status != 200:
        return answer.status
    families = text_string_to_metric_families(answer.data.decode())
    return {(s.name.removeprefix("hivehub_"), *s.labels.values()): s.value for f in families for s in f.samples}


def test_metrics_count_what_workers_did_and_outlast_the_runs(hub, table, name):
    token = tokens.create(User.objects.create_user(name), "prometheus", "tester")
    pipeline = save({"copy": copy("shop.products", table), "last": value("1 / (run.id is odd)", after=["copy"])})
    assert scrape(hub.url, token)["runs_total", pipeline.name, "failed"] == 0
    runs = [hub.run(pipeline), hub.run(pipeline)]
    failed = sum(run.status == "failed" for run in runs)
    pipeline.runs.all().delete()
    waiting = start(value("1", queue=(queue := unique("q"))))
    found = scrape(hub.url, token)
    assert [found["runs_total", pipeline.name, end] for end in ("succeeded", "failed")] == [2 - failed, failed]
    assert (found["rows_written_total", pipeline.name], found["failed_attempts_total", pipeline.name]) == (240, failed)
    assert found["run_seconds_total", pipeline.name] == pytest.approx(sum(run.seconds for run in runs))
    assert found["failing", pipeline.name] == (runs[1].status == "failed")
    assert found["open_steps", queue, "queued"] == 1 and found["queue_wait_seconds", queue] > 0
    assert all(found["processes", role] for role in ("web", "worker", "scheduler")) and found[("healthy",)]
    waiting.pipeline.delete()


def test_metrics_are_not_public_and_take_the_same_queries_however_many_pipelines(hub, web):
    assert Client().get("/metrics").status_code == 401
    assert scrape(hub.url, "hivehub_wrong") == 401
    counts = []
    for _ in range(2):
        hub.succeed(value("1"))
        with CaptureQueriesContext(connection) as queries:
            assert web.get("/metrics").status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_every_line_is_json_and_the_monitor_hears_but_its_url_is_never_logged(new_home, tmp_path):
    heard = []
    (file := tmp_path / "p.yaml").write_text("{pipeline: p, steps: {one: {kind: value, expression: 1 / 0}}}")
    with fakes.web_server(lambda method, path, *more: heard.append(path) or (500, [], b"")) as outside:
        home = new_home(HIVEHUB_LOG_FORMAT=" JSON", HIVEHUB_HEARTBEAT_URL=f"http://127.0.0.1:{outside.port}/swordfish")
        with home.serving() as url:
            home("apply", file)
            home.ask("run", "p", "--wait")
            # The web server's own complaint, rather than Django's.
            with socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))) as link:
                link.sendall(b"no request\r\n\r\n")
                link.recv(1)
            until(lambda: "heartbeat" in home.log.read_text())
            findings = home("doctor")
    lines = list(map(json.loads, home.log.read_text().splitlines()))
    assert heard == ["/swordfish"] and "swordfish" not in home.log.read_text() + findings and "status 500" in findings
    [attempt, run] = (line for line in lines if line.get("pipeline") == "p")
    assert (attempt["step"], run["run"], run["status"], run["level"]) == ("one", 1, "failed", "info")
    assert {"gunicorn.error", "pipelines.engine.monitor", "hivehub"} <= {line["logger"] for line in lines}


@pytest.mark.parametrize("url", ["htp://127.0.0.1/swordfish", "http://127.0.0.1:{port}/swordfish"])
def test_a_monitor_that_cannot_be_told_is_reported_without_its_url(hub, settings, monkeypatch, caplog, url):
    settings.HEARTBEAT_URL = url.format(port=processes.free_port())
    chore = Chore.objects.filter(name=chores.MONITOR)
    chore.delete()
    monkeypatch.setattr(health, "complaints", lambda: ["No worker answers."])
    monitor.ping_if_due()
    assert not chore.exists()
    monkeypatch.setattr(health, "complaints", list)
    monitor.ping_if_due()
    error = until(lambda: chore.get().error)
    assert "HIVEHUB_HEARTBEAT_URL" in error and "swordfish" not in error + caplog.text
    chore.delete()


def test_the_health_page_names_a_queue_that_no_worker_serves(hub, web):
    run = start(value("1", queue=(queue := unique("q"))))
    StepRun.objects.filter(run=run).update(due_at=timezone.now() - timedelta(days=999))
    page = web.get("/health/").text
    run.pipeline.delete()
    assert f"hivehub worker --queue {queue}" in page and "The scheduler ticks" in page and "Worker for default" in page


def test_the_doctor_explains_what_keeps_hivehub_from_starting(new_home):
    home = new_home()
    assert "HIVEHUB_KEEP_RUNS_DAYS cannot be “90d”" in home.refusal("doctor", HIVEHUB_KEEP_RUNS_DAYS="90d")
    away = home.ask("doctor", DATABASE_URL=f"postgresql://me:swordfish@127.0.0.1:{processes.free_port()}/none")
    assert away.returncode == 1 and "cannot be read" in away.stdout and "swordfish" not in away.stdout + away.stderr
    home("connections", "add", "gone", f"mysql://me:swordfish@127.0.0.1:{processes.free_port()}")
    findings = json.loads(home.ask("doctor", "--connections", "--json").stdout)
    assert {f["check"] for f in findings if f["verdict"] == "problem"} == {"Redis", "Processes", "Connection gone"}
    for file in home.folder.glob("hivehub.sqlite3*"):
        file.write_bytes(b"no database" * 100)
    assert "cannot be read" in home.ask("doctor").stdout


@pytest.mark.matrix
def test_prometheus_scrapes_with_a_token(hub, name, tmp_path):
    programs, port = downloads.conda_environment("prometheus", ["prometheus"]) / "bin", processes.free_port()
    pipeline = hub.succeed(value("1")).pipeline
    (tmp_path / "token").write_text(tokens.create(User.objects.create_user(name), "prometheus", "tester") + "\n")
    job = {"job_name": "hivehub", "scrape_interval": "3s", "authorization": {"credentials_file": "token"}}
    job["static_configs"] = [{"targets": [hub.url.removeprefix("http://")]}]
    (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    argv = [str(programs / "prometheus"), f"--web.listen-address=127.0.0.1:{port}"]
    prometheus = processes.Program("Prometheus", argv, tmp_path / "prometheus.log").start()
    query = {"query": f'sum(hivehub_runs_total{{pipeline="{pipeline}"}})'}

    def results():
        answer = urllib3.request("GET", f"http://127.0.0.1:{port}/api/v1/query", fields=query)
        return answer.status == 200 and answer.json()["data"]["result"]

    try:
        assert until(lambda: processes.is_listening(port) and results(), 60)[0]["value"][1] == "1"
    finally:
        processes.stop([prometheus])
