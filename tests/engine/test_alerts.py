import pytest

from hivehub.processes import free_port
from pipelines import library
from pipelines.engine import commands
from pipelines.models import Alert
from tests.support import fakes
from tests.support.hub import connect, sql, start, value, wait
from tests.support.waiting import until


@pytest.fixture
def to(name):
    return {"email": f"{name}@example.com"}


def subjects(mail, to):
    until(lambda: not Alert.objects.filter(recipient=to["email"]).exclude(send_at=None).exists())
    return [message["Subject"].split(" ", 2)[2] for message in mail.to(to["email"])]


def test_failure_and_recovery_are_mailed_with_cause_and_link(hub, mail, to):
    run = hub.run(value("1 / 0"), alerts=to)
    assert subjects(mail, to) == ["failed"]
    body = mail.to(to["email"])[0].get_content()
    assert "division by zero" in body and f"{hub.url}/runs/{run.id}/" in body
    pipeline, _ = library.save(run.pipeline.definition.content | {"steps": {"step": value("1")}}, "tester")
    for _ in range(2):
        hub.succeed(pipeline)
    assert subjects(mail, to) == ["failed", "has recovered"]


def test_retries_are_posted_to_a_webhook_when_asked(hub):
    with fakes.webhook_server() as slack:
        alerts = {"webhook": connect(f"http://127.0.0.1:{slack.port}/hook"), "events": "retry"}
        hub.run(value("1 / 0", retries=1, retry_delay="0s"), alerts=alerts)
        [post] = until(lambda: slack.posts)
    assert "will retry “step”" in post["text"]


def test_a_run_that_cannot_even_start_is_reported_late(hub, mail, to):
    run = start(value("1", queue="nobody"), alerts=to | {"late_after": "0.1s"})
    until(lambda: mail.to(to["email"]))
    commands.cancel(run, "tester")
    assert subjects(mail, to) == ["is late"]


def test_one_dead_connection_sends_one_alert(hub, mail, to):
    dead = connect(f"mysql://me@127.0.0.1:{free_port()}")
    runs = [start(sql("SELECT 1", dead), alerts=to) for _ in range(12)]
    assert {wait(run).status for run in runs} == {"failed"}
    assert subjects(mail, to) == ["failed"]


def test_an_alert_that_cannot_be_sent_is_kept_and_shown(hub, web, to):
    run = hub.run(value("1 / 0"), alerts=to | {"smtp": connect(f"smtp://127.0.0.1:{free_port()}")})
    assert until(lambda: run.alerts.exclude(error="").first()).send_at
    assert "Nothing is listening" in web.get("/").text
    run.alerts.all().delete()
