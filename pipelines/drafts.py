"""Changes to a Draft: a definition in the making, kept as plain data so that it may be invalid meanwhile."""

import json
import re
from collections.abc import Iterable
from typing import Any

from accounts.models import User
from pipelines import library
from pipelines.definition import in_usual_order
from pipelines.models import Draft, PipelineVersion, Variable
from pipelines.name_variables import Filler
from pipelines.schema import Fault, Invalid, Templated, as_list
from pipelines.steps import step_kinds
from pipelines.steps.base import Step

Content = dict[str, Any]


class Editing:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.content: Content = json.loads(draft.content)

    @classmethod
    def begin(cls, user_id: Any, base: PipelineVersion | None = None) -> Editing:
        if base:
            library.check_editable(base.pipeline, User.objects.get(pk=user_id).username)
        content = base.content if base else json.dumps({"steps": {}})
        return cls(Draft.objects.create(user_id=user_id, base=base, content=content))

    @property
    def id(self) -> Any:
        return self.draft.id

    @property
    def steps(self) -> dict[str, Content]:
        return self.content["steps"]

    def whole_step(self, name: str) -> Content:
        return (self.content.get("defaults") or {}) | self.steps[name]

    def filled_step(self, name: str) -> Content:
        """With real names of Connections and tables, for previews."""
        step = self.whole_step(name)
        return Filler(Variable.objects.for_names_in(step)).fill(self.kind(name), step)

    def kind(self, name: str) -> type[Step]:
        return step_kinds()[self.steps[name]["kind"].strip().lower()]

    def after(self, name: str) -> list[str]:
        return list(map(str, as_list(self.whole_step(name).get("after") or [])))

    def store(self) -> None:
        self.content = in_usual_order(self.content)
        self.draft.content = json.dumps(self.content)
        self.draft.save()

    def faults(self) -> list[Fault]:
        try:
            library.check(self.content)
        except Invalid as invalid:
            return invalid.faults
        return []

    def add_step(self, name: str, content: Content) -> str:
        name = unused_name(name, self.steps)
        self.steps[name] = content
        return name

    def set_after(self, name: str, earlier: list[str]) -> None:
        put(self.steps[name], ["after"], list(dict.fromkeys(earlier)))

    def remove_step(self, name: str) -> None:
        inherited = self.after(name)
        del self.steps[name]
        for other in self.steps:
            if name in (earlier := self.after(other)):
                self.set_after(other, [step for step in [*earlier, *inherited] if step not in (name, other)])

    def rename_step(self, old: str, new: str) -> None:
        self.content["steps"] = {new if name == old else name: step for name, step in self.steps.items()}
        reference = f"steps.{new}" if new.isidentifier() else f"steps['{new}']"
        pattern = rf"\bsteps(\.{re.escape(old)}\b|\[['\"]{re.escape(old)}['\"]\])"
        for name, step in self.steps.items():
            self.set_after(name, [new if other == old else other for other in self.after(name)])
            for key, info in self.kind(name).model_fields.items():
                if isinstance(step.get(key), str) and any(isinstance(item, Templated) for item in info.metadata):
                    step[key] = re.sub(pattern, reference, step[key])


def put(content: Content, path: list[str], value: Any) -> None:
    """An empty value removes the key, and any mapping that this leaves empty."""
    key, *rest = path
    if rest:
        inner = content.get(key) or {}
        put(inner, rest, value)
        value = inner
    if value in (None, "", [], {}):
        content.pop(key, None)
    else:
        content[key] = value


def unused_name(wanted: str, taken: Iterable[str]) -> str:
    wanted, lowered = wanted[:90], {name.lower() for name in taken}
    candidates = (wanted if number == 1 else f"{wanted}_{number}" for number in range(1, len(lowered) + 2))
    return next(name for name in candidates if name.lower() not in lowered)
