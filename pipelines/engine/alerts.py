"""Tells people of failures, retries, recoveries and lateness. Alerts are stored first and sent after."""

import logging
from datetime import timedelta
from email.message import EmailMessage

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from connections import broker
from connections.connectors.errors import Problem
from connections.connectors.notify.smtp import Smtp
from connections.connectors.notify.webhook import Webhook
from connections.models import connector_named
from pipelines import durations
from pipelines.engine import outcomes
from pipelines.models import ACTIVE, Alert, Pipeline, Run, Status, StepRun
from pipelines.steps.webhook import slack_text

# While a Connection stays dead, each recipient is reminded this often.
OUTAGE_REMINDER = timedelta(hours=6)
MOST_TRIES = 10
_FAILED = (Status.FAILED, Status.NEEDS_ATTENTION)

logger = logging.getLogger(__name__)


def on_run_ended(run: Run, **signal: object) -> None:
    if run.status in _FAILED:
        culprit = run.step_runs.filter(status__in=_FAILED, attempt__dead_connection__gt="").first()
        dead = culprit.attempt.dead_connection if culprit and culprit.attempt else ""
        _raise(run, "failure", "failed" if run.status == Status.FAILED else "needs attention", run.error, dead)
    elif run.status == Status.SUCCEEDED:
        _recover(run)


def on_retry(step_run: StepRun, failure: outcomes.Failed, **signal: object) -> None:
    _raise(step_run.run, "retry", f"will retry “{step_run}”", failure.error, failure.dead_connection)


def _recover(run: Run) -> None:
    if not (open_alerts := Alert.objects.filter(is_open=True)).exists():
        return
    own = open_alerts.filter(run__pipeline=run.pipeline_id)
    # Only those who heard of the failure hear of the recovery.
    if told := set(own.filter(event="failure").values_list("recipient", flat=True)):
        _raise(run, "recovery", "has recovered", only=told)
    own.update(is_open=False)
    open_alerts.filter(dead_connection__in=run.pipeline.connections.values("name")).update(dead_connection="")


def _raise(
    run: Run, event: str, what: str, cause: str = "", dead_connection: str = "", only: set[str] | None = None
) -> None:
    rules, now = run.pipeline.definition.alerts, timezone.now()
    if event != "late" and event not in rules.events:
        return
    recipients = dict.fromkeys(rules.email, rules.smtp) | ({rules.webhook: rules.webhook} if rules.webhook else {})
    if dead_connection:
        cause += f"\n\nOther Pipelines that fail to reach “{dead_connection}” will send no alert of their own."
        outage = Alert.objects.filter(
            dead_connection=dead_connection, event=event, created_at__gt=now - OUTAGE_REMINDER
        )
        only = set(recipients) - set(outage.values_list("recipient", flat=True))
    body = f"{run}, for {run.ds}.\n\n{cause}".strip() + f"\n\n{settings.PUBLIC_URL}{run.get_absolute_url()}"
    for recipient, connection in recipients.items():
        if only is None or recipient in only:
            Alert.objects.create(
                run=run,
                event=event,
                recipient=recipient,
                connection=connection,
                subject=f"{run.pipeline} {what}",
                body=body,
                dead_connection=dead_connection,
                is_open=event in ("failure", "retry"),
                send_at=now,
            )
            transaction.on_commit(ask_for_sending)


def find_late() -> None:
    """A Run is late when it has not ended that long after it was due, even if it could not start."""
    now = timezone.now()
    watched = Pipeline.objects.filter(current__content__contains='"late_after"')
    active = Run.objects.filter(status__in=ACTIVE, pipeline__in=watched, is_late=False, backfill=None)
    for run in active.select_related("pipeline__current", "version"):
        definition = run.pipeline.definition
        # A Run that catches up on the past was not due then.
        due = run.interval_end if run.is_timed and not definition.catchup else run.created_at
        if (limit := definition.alerts.late_after) and now - due > durations.parse(limit):
            with transaction.atomic():
                if active.filter(id=run.id).update(is_late=True):
                    _raise(run, "late", "is late", f"It has not ended within {limit} of when it was due.")


def ask_for_sending() -> None:
    if Alert.objects.filter(send_at__lte=timezone.now()).exists() and not broker.backlog(broker.QUICK_QUEUE):
        broker.send("send_alerts", broker.QUICK_QUEUE)


def send_due() -> None:
    due = Alert.objects.filter(send_at__lte=timezone.now())
    for alert in list(due.order_by("id")):
        tries = alert.tries + 1
        # Putting it off first keeps two workers from sending it, and has it tried again if this one dies.
        again = timezone.now() + timedelta(minutes=2**alert.tries) if tries < MOST_TRIES else None
        if not due.filter(id=alert.id).update(send_at=again, tries=tries):
            continue
        try:
            _send(alert)
            Alert.objects.filter(id=alert.id).update(send_at=None, error="")
        except Problem as problem:
            logger.warning("Could not send an alert to %s: %s", alert.recipient, problem.message)
            Alert.objects.filter(id=alert.id).update(error=problem.message)


def _send(alert: Alert) -> None:
    if "@" not in alert.recipient:
        connector_named(alert.connection, Webhook).post({"text": slack_text(f"{alert.subject}\n{alert.body}")})
        return
    message = EmailMessage()
    message["Subject"] = f"HiveHub: {alert.subject}"
    message.set_content(alert.body)
    connector_named(alert.connection, Smtp).send(message, [alert.recipient])
