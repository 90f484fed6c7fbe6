"""Compare, for the rows that a StepRun copied."""

from dataclasses import dataclass

from connections.connectors.errors import Problem
from connections.connectors.masking import mask
from connections.connectors.monitor import Monitor
from pipelines.models import StepRun
from pipelines.steps.transfer.requests import AnyRequest, Shards, request_for, shards_of, step_for_item
from pipelines.steps.transfer.step import Transfer
from pipelines.templating import scope
from pipelines.templating.rendering import Renderer
from pipelines.transfer.audits import audit
from pipelines.transfer.comparing import Comparison
from pipelines.transfer.request import Request
from pipelines.transfer.to_file import FileExport, audit_file


@dataclass(frozen=True)
class Subject:
    request: AnyRequest
    shards: Shards | None
    # The secret variables in its SQL.
    secrets: list[str]


def subject_of(step_run: StepRun) -> Subject:
    if not isinstance(step_run.step, Transfer) or not step_run.step.is_one_table(step_run):
        raise Problem(f"“{step_run}” is no transfer of one table. Name one, such as copy or copy[shop.orders].")
    secrets: list[str] = []
    step, renderer = step_for_item(step_run.step, step_run.item), Renderer(scope.names_for(step_run), secrets.append)
    return Subject(request_for(step, renderer), shards_of(step, renderer), secrets)


def compare(monitor: Monitor, subject: Subject) -> Comparison:
    request = subject.request
    try:
        if isinstance(request, FileExport):
            return audit_file(monitor, request)
        return audit(
            monitor, subject.shards.fill_in(request) if subject.shards and isinstance(request, Request) else request
        )
    except Problem as problem:
        raise Problem(
            *(mask(text, subject.secrets + request.secrets()) for text in (problem.message, problem.detail))
        ) from None
