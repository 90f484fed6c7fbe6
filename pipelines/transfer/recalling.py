"""Fetches an origin's Watermark, and holds it against what the table itself remembers."""

import hashlib

from connections.connectors.hive.tables import HiveTable
from pipelines.transfer.request import Origin, Request
from pipelines.transfer.supervisor import Supervisor
from pipelines.transfer.window import Mark


def recall(origin: Origin, request: Request, table: HiveTable | None, supervisor: Supervisor) -> Mark:
    selection = origin.selection
    mark = supervisor.recall(origin) or Mark(set_to=request.start_after)
    subject = repr((origin.connector.name, origin.name, request.watermark, selection.where, selection.query))
    mark.marker = mark.marker or f"hivehub.batches.{hashlib.sha256(subject.encode()).hexdigest()[:16]}"
    known = table.properties.get(mark.marker, "") if table else ""
    batches = int(known) if known.isdigit() else 0
    if mark.is_vouched_for:
        mark.batch, mark.created = batches, ""
    elif batches > mark.batch:
        supervisor.doubt(origin, f"{request.table} holds later batches than HiveHub has a record of")
    elif batches < mark.batch or (mark.created and mark.created != (table and table.created)):
        supervisor.doubt(origin, f"{request.table} was dropped or made anew since the last Run")
    mark.created = table.created if table else ""
    return mark
