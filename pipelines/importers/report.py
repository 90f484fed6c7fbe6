"""What an import did, or would do. No secret is in it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from django.db import transaction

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
        """The settings that were left out, by why."""
        reasons: dict[str, list[str]] = {}
        for setting, why in self.left_out.items():
            reasons.setdefault(why, []).append(setting)
        return reasons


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

    def note_unused(self, answers: Mapping[str, str], used: set[str]) -> None:
        self.notes += [
            f"Nothing here is called “{key}”, so its value was not used." for key in answers if key not in used
        ]


@contextmanager
def rehearsing(is_preview: bool) -> Iterator[None]:
    """A preview does all that the import does and takes it back, so the two cannot differ."""
    with transaction.atomic():
        yield
        if is_preview:
            transaction.set_rollback(True)
