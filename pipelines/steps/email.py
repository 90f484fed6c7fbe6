"""Sends a mail."""

import io
import re
from email.message import EmailMessage
from typing import TYPE_CHECKING, Annotated

from pydantic import Field, field_validator

from connections.connectors.base import Traits
from connections.connectors.errors import Problem
from connections.connectors.notify.smtp import ADDRESS_PATTERN, Smtp
from pipelines.csv_files import write_csv
from pipelines.results import StepResult
from pipelines.schema import Listed, Template, Templated, as_list
from pipelines.steps.base import Step

if TYPE_CHECKING:
    from pipelines.engine.context import StepContext


class Email(Step):
    label = "Email"
    summary = "Send a mail, with a result attached."
    icon = "mail"
    rank = 11

    to: Annotated[list[str], Listed, Templated(), Field(min_length=1), Traits(placeholder="data@example.com")]
    subject: Template
    text: Annotated[Template, Traits(multiline=True)] = ""
    html: Annotated[Template, Field(title="HTML"), Traits(multiline=True)] = ""
    attach: Annotated[list[str], Listed, Field(title="Attach as CSV", description="Names of earlier Steps.")] = []
    connection: Annotated[
        str,
        Field(title="Mail server", description="None: the only one, or smtp_default."),
        Traits(refers_to=Smtp),
    ] = ""

    @field_validator("to")
    @classmethod
    def _are_addresses(cls, addresses: list[str]) -> list[str]:
        if not all("{" in address or re.fullmatch(ADDRESS_PATTERN, address) for address in addresses):
            raise ValueError("Give plain addresses, such as data@example.com.")
        return addresses

    @property
    def is_repeatable(self) -> bool:
        return False

    @property
    def steps_used(self) -> dict[str, list[str]]:
        return {"attach": self.attach}

    @property
    def described(self) -> str:
        return f"To {', '.join(self.to)}"

    @property
    def effect(self) -> str:
        return f"Sends a mail to {', '.join(self.to)}."

    def run(self, context: StepContext) -> StepResult:
        renderer, message = context.renderer, EmailMessage()
        to = [address for template in self.to for address in as_list(renderer.text(template))]
        if not to or not all(re.fullmatch(ADDRESS_PATTERN, address) for address in to):
            raise Problem(f"“{', '.join(to)[:200]}” is not a list of plain addresses. Correct “to”.")
        message["Subject"] = subject = " ".join(renderer.text(self.subject).split())
        message.set_content(renderer.text(self.text) or subject)
        if self.html:
            message.add_alternative(renderer.html(self.html), subtype="html")
        for name in self.attach:
            facts, file = renderer.names["steps"][name], io.StringIO()
            write_csv(file, facts["columns"] or ["value"], facts["rows"] if facts["columns"] else [[facts["value"]]])
            content = file.getvalue().encode("utf-8-sig")
            message.add_attachment(content, "text", "csv", filename=f"{name}.csv", params={"charset": "utf-8"})
        context.connector(self.connection, Smtp).send(message, to)
        context.log(f"Sent “{subject}” to {', '.join(to)}.")
        return StepResult()


STEP = Email
