"""Joins two people's changes to one definition, key by key."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pipelines import yaml_files

_ABSENT: Any = object()


@dataclass(frozen=True)
class Clash:
    """Both changed this key, in different ways."""

    place: str
    mine: str
    theirs: str


@dataclass
class Merge:
    # By a Clash's place, "mine" or "theirs". One that is not settled is left as mine.
    choices: Mapping[str, Any]
    clashes: list[Clash] = field(default_factory=list)

    def of(self, base: Any, mine: Any, theirs: Any, place: tuple[str, ...] = ()) -> Any:
        if mine in (base, theirs):
            return theirs
        if theirs == base:
            return mine
        if isinstance(mine, dict) and isinstance(theirs, dict) and not _are_different_steps(place, base, mine, theirs):
            base = base if isinstance(base, dict) else {}
            merged = {
                key: self.of(base.get(key, _ABSENT), mine.get(key, _ABSENT), theirs.get(key, _ABSENT), (*place, key))
                for key in theirs | mine
            }
            return {key: value for key, value in merged.items() if value is not _ABSENT}
        self.clashes.append(clash := Clash(" › ".join(place), _shown(place, mine), _shown(place, theirs)))
        return theirs if self.choices.get(clash.place) == "theirs" else mine


def _are_different_steps(place: tuple[str, ...], base: Any, mine: dict[str, Any], theirs: dict[str, Any]) -> bool:
    """Two Steps that merely share a name are not mixed."""
    return place[:-1] == ("steps",) and (base is _ABSENT or mine.get("kind") != theirs.get("kind"))


def _shown(place: tuple[str, ...], value: Any) -> str:
    return "" if value is _ABSENT else yaml_files.write([{place[-1]: value}])
