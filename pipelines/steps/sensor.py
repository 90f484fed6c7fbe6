"""What the Steps that wait have in common. Between two looks they hold no worker."""

from datetime import timedelta
from typing import Annotated

from pydantic import Field

from pipelines import durations
from pipelines.durations import Duration
from pipelines.steps.base import NotYet, Step

SHORTEST_INTERVAL = timedelta(seconds=0.2)


class Sensor(Step):
    icon = "waiting"

    interval: Annotated[Duration, Field(title="Look every")] = "30s"
    timeout: Annotated[Duration, Field(title="Give up after")] = "24h"

    def not_yet(self, waiting_for: str) -> NotYet:
        return NotYet(waiting_for, max(durations.parse(self.interval), SHORTEST_INTERVAL))
