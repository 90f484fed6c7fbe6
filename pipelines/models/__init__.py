from pipelines.models.definitions import ConsoleQuery, Draft, Pipeline, PipelineVersion, Pool, Variable
from pipelines.models.runs import ACTIVE, Attempt, Backfill, LogChunk, Run, Status, StepRun, Wait
from pipelines.models.upkeep import Alert, Heartbeat, Installation, Leftover, Seat, Target, Watermark

__all__ = [
    "ACTIVE",
    "Alert",
    "Attempt",
    "Backfill",
    "ConsoleQuery",
    "Draft",
    "Heartbeat",
    "Installation",
    "Leftover",
    "LogChunk",
    "Pipeline",
    "PipelineVersion",
    "Pool",
    "Run",
    "Seat",
    "Status",
    "StepRun",
    "Target",
    "Variable",
    "Wait",
    "Watermark",
]
