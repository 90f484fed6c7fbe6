"""Posts a message as Slack takes it."""

import html
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, model_validator

from connections.connectors.base import Traits
from connections.connectors.notify.webhook import Webhook
from pipelines.results import StepResult, as_json
from pipelines.schema import Template, Templated
from pipelines.steps.base import Step

if TYPE_CHECKING:
    from pipelines.engine.context import StepContext


def slack_text(text: str) -> str:
    """Slack reads <…> as a link or a mention."""
    return html.escape(text, quote=False)


class PostToWebhook(Step):
    label = "Webhook"
    summary = "Post a message to Slack or the like."
    icon = "bell"
    rank = 12

    connection: Annotated[str, Traits(refers_to=Webhook)]
    text: Annotated[Template, Traits(multiline=True)] = ""
    payload: Annotated[dict[str, Any], Templated(), Field(title="More JSON fields"), Traits(rare=True)] = {}

    @model_validator(mode="after")
    def _says_something(self) -> PostToWebhook:
        if not (self.text or self.payload):
            raise ValueError("Give “text” or “payload”.")
        return self

    @property
    def is_repeatable(self) -> bool:
        return False

    @property
    def described(self) -> str:
        return f"To {self.connection}"

    @property
    def effect(self) -> str:
        return f"Posts to {self.connection}."

    def run(self, context: StepContext) -> StepResult:
        text = {"text": context.renderer.text(self.text, slack_text)} if self.text else {}
        context.connector(self.connection, Webhook).post(text | as_json(context.renderer.native(self.payload)))
        context.log(f"Posted to “{self.connection}”.")
        return StepResult()


STEP = PostToWebhook
