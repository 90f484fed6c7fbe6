"""What an import did, or would do. No secret is in it."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal

type Outcome = Literal["created", "updated", "unchanged", "skipped", "printed"]


@dataclass
class Question:
    """Something that the other tool did not hold. It is answered under its `key`."""

    key: str
    label: str
    is_secret: bool = False


@dataclass
class Entry:
    name: str
    what: Literal["Connection", "Variable", "Pipeline"]
    described: str = ""
    outcome: Outcome = "skipped"
    # Why it is skipped.
    problem: str = ""
    # Each setting that did not carry over, and why.
    left_out: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)

    @property
    def reasons(self) -> dict[str, list[str]]:
        return by_reason(self.left_out)


@dataclass
class Report:
    entries: list[Entry] = field(default_factory=list)
    # What the file holds beside its entries.
    ignored: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    pipeline_yaml: str = ""

    @property
    def summary(self) -> str:
        counts = Counter(entry.outcome for entry in self.entries)
        return ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items()) or "nothing"

    @property
    def has_saved(self) -> bool:
        """Whether anything in the file is now in HiveHub, or after a preview would be."""
        is_undone = any(entry.what == "Pipeline" and entry.problem for entry in self.entries)
        return not is_undone and any(entry.outcome != "skipped" for entry in self.entries)

    def note_absent(self, asked_for: Collection[str] | None, names: set[str]) -> None:
        self.notes += [f"There is no “{name}” in the file." for name in asked_for or () if name not in names]

    def note_unused(self, answers: Mapping[str, str], used: set[str]) -> None:
        self.notes += [
            f"Nothing here is called “{key}”, so its value was not used." for key in answers if key not in used
        ]


def by_reason(left_out: Mapping[str, str]) -> dict[str, list[str]]:
    reasons: dict[str, list[str]] = {}
    for setting, why in left_out.items():
        reasons.setdefault(why, []).append(setting)
    return reasons
