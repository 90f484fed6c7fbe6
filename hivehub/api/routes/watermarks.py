from typing import Literal, TypedDict

from ninja import Query
from pydantic import Field

from accounts.models import Role
from hivehub.api.bodies import Body
from hivehub.api.callers import Caller
from hivehub.api.errors import Missing
from hivehub.api.paging import Page, Paging
from hivehub.api.routes.pipelines import find_pipeline
from hivehub.api.routing import route
from pipelines.engine import watermarks
from pipelines.models import Watermark


class WatermarkFacts(TypedDict):
    id: int
    pipeline: str
    source: str
    target: str
    column: str
    value: str
    doubt: str


class DecidedWatermark(WatermarkFacts):
    outlook: str


class Decision(Body):
    choice: Literal["set", "reset", "keep"]
    value: str = Field("", max_length=100, description="For set: the next Run copies the rows after it.")


def _facts(row: Watermark) -> WatermarkFacts:
    return {
        "id": row.id,
        "pipeline": str(row.pipeline or ""),
        "source": row.source,
        "target": str(row.target),
        "column": row.column,
        "value": row.value,
        "doubt": row.doubt,
    }


@route("GET", "/watermarks", Role.VIEWER)
def list_watermarks(caller: Caller, paging: Query[Paging], pipeline: str = "") -> Page[WatermarkFacts]:
    """List the Watermarks, of one Pipeline or of all."""
    return paging.page(watermarks.of(find_pipeline(pipeline) if pipeline else None), "id", _facts)


@route("POST", "/watermarks/{id}", Role.OPERATOR)
def decide_watermark(caller: Caller, id: int, body: Decision) -> DecidedWatermark:
    """Set or reset a Watermark, or keep one that is in doubt."""
    if not watermarks.of().filter(id=id).exists():
        raise Missing(f"There is no Watermark {id}. `hivehub watermarks list` shows them.")
    row = watermarks.decide(id, body.choice, body.value, caller.actor)
    return {**_facts(row), "outlook": watermarks.outlook(row)}
