"""Starting a Run at most once, however often it is asked for."""

import hashlib
import json
from collections.abc import Mapping
from datetime import date
from typing import Any

from django.db import transaction

from pipelines import permissions
from pipelines.engine import commands
from pipelines.library import Conflict
from pipelines.models import Pipeline, Run
from pipelines.models.definitions import TriggerKey


@transaction.atomic
def start_once(pipeline: Pipeline, key: str, actor: str, params: Mapping[str, Any], day: date | None) -> Run:
    permissions.check_run(actor, pipeline)
    digest = hashlib.sha256(json.dumps([params, str(day)], sort_keys=True).encode()).hexdigest()
    if earlier := TriggerKey.objects.select_related("run").filter(pipeline=pipeline, key=key).first():
        if earlier.digest != digest:
            raise Conflict(f"That key started {earlier.run} with other parameters or another date. Use a new key.")
        return earlier.run
    run = commands.start(pipeline, actor, params, day)
    TriggerKey.objects.create(pipeline=pipeline, key=key, run=run, digest=digest)
    return run
