from pipelines.models.definitions import ConsoleQuery, Draft, Pipeline, PipelineVersion, Pool, Variable
from pipelines.models.lineage import Link, Load, Table, TracedVersion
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
    "Link",
    "Load",
    "LogChunk",
    "Pipeline",
    "PipelineVersion",
    "Pool",
    "Run",
    "Seat",
    "Status",
    "StepRun",
    "Table",
    "Target",
    "TracedVersion",
    "Variable",
    "Wait",
    "Watermark",
]
