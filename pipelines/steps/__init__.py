"""One module for each kind of Step. Each names its class as `STEP`."""

import importlib
import pkgutil
from functools import cache

from pipelines.steps.base import Step


@cache
def step_kinds() -> dict[str, type[Step]]:
    modules = {m.name: importlib.import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__)}
    kinds = {name: module.STEP for name, module in modules.items() if hasattr(module, "STEP")}
    return dict(sorted(kinds.items(), key=lambda pair: pair[1].rank))
