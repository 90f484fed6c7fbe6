"""Computes an expression."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from connections.connectors.base import Traits
from pipelines.results import StepResult
from pipelines.steps.base import Expression, Step

if TYPE_CHECKING:
    from pipelines.engine.context import StepContext


class Value(Step):
    label = "Value"
    summary = "Compute an expression for later Steps."
    icon = "equals"
    rank = 3

    expression: Annotated[Expression, Field(pattern=r"\S"), Traits(placeholder="steps.count.value * 15")]

    @property
    def described(self) -> str:
        return self.expression

    def run(self, context: StepContext) -> StepResult:
        return StepResult(context.renderer.value(self.expression))


STEP = Value
