from typing import TypedDict

from ninja import Query

from accounts.models import AuditEvent, Role
from hivehub.api.callers import Caller
from hivehub.api.paging import Page, Paging
from hivehub.api.routing import route


class Change(TypedDict):
    field: str
    before: str
    after: str


class EventFacts(TypedDict):
    id: int
    at: str
    actor: str
    action: str
    subject: str
    changes: list[Change]


def _facts(event: AuditEvent) -> EventFacts:
    return {
        "id": event.id,
        "at": event.at.isoformat(),
        "actor": event.actor,
        "action": event.action,
        "subject": event.subject,
        "changes": [{"field": field, "before": before, "after": after} for field, before, after in event.changes],
    }


@route("GET", "/audit", Role.ADMIN)
def list_audit_events(
    caller: Caller, paging: Query[Paging], actor: str = "", action: str = "", subject: str = ""
) -> Page[EventFacts]:
    """List the audit log, newest first.
    `subject` may be a part of one."""
    return paging.page(AuditEvent.objects.matching(actor, action, subject), "-id", _facts)
