"""The part of a definition that says whom to tell, and when."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from connections.connectors.base import Traits
from connections.connectors.notify.smtp import Smtp, check_address
from connections.connectors.notify.webhook import Webhook
from pipelines.durations import Duration
from pipelines.schema import AnyCase, Listed, Schema

Event = Annotated[Literal["failure", "retry", "recovery"], AnyCase]


class AlertRules(Schema):
    email: Annotated[
        list[Annotated[str, check_address]],
        Listed,
        Field(title="Alert by email"),
        Traits(placeholder="data@example.com"),
    ] = []
    smtp: Annotated[
        str,
        Field(title="Mail server", description="None: the only one, or smtp_default."),
        Traits(refers_to=Smtp),
    ] = ""
    webhook: Annotated[str, Field(title="Alert by webhook"), Traits(refers_to=Webhook)] = ""
    events: Annotated[
        list[Event], Listed, Field(title="Alert on", description="Any of failure, retry and recovery.")
    ] = ["failure", "recovery"]
    late_after: Annotated[
        Duration,
        Field(title="Alert when late by", description="If a Run has not ended this long after it was due."),
        Traits(placeholder="1h"),
    ] = ""

    @model_validator(mode="after")
    def _tells_someone(self) -> AlertRules:
        if self.model_fields_set and not (self.email or self.webhook):
            raise ValueError("Alerts need someone to tell. Give “email” or “webhook”.")
        return self
