"""What every format's reader gives: some rows of a file, as they are written there."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from connections.connectors.errors import Problem
from connections.connectors.files.options import MOST_COLUMNS, folded


class Flaw(NamedTuple):
    """A row that has not the shape of one."""

    line: int
    what: str
    text: str = ""


@dataclass
class Piece:
    # By folded name. They are text, unless the format has types of its own.
    columns: dict[str, pa.Array]
    lines: NDArray[np.int64]
    flaws: list[Flaw] = field(default_factory=list)
    # The columns that the file itself marks as text, which are therefore no numbers.
    texts: set[str] = field(default_factory=set)
    # What must still be done to a column, if it is used.
    prepare: Callable[[pa.Array], pa.Array] = lambda values: values


# Called in any thread.
type Parsing = Callable[[], Piece]


class Reader(Protocol):
    # What a row's number counts.
    unit: str
    # As the file spells them. None if it is empty.
    names: list[str] | None
    # Whether a column that it lacks is simply NULL.
    is_sparse: bool
    # By folded name, where the format has types: the file's word for it, and the type in which it arrives.
    types: dict[str, tuple[str, Any]]
    delimiter: str
    # What a person should know about how the file was read.
    remark: str

    def pieces(self) -> Generator[Parsing]: ...


def check_names(path: str, names: list[str]) -> None:
    if len(names) > MOST_COLUMNS:
        raise Problem(f"{path} has {len(names):,} columns, and {MOST_COLUMNS:,} is the limit. Split it.")
    seen: set[str] = set()
    for name in names:
        if folded(name) in seen:
            raise Problem(f"{path} has two columns named “{name}”. Rename one in the file.")
        seen.add(folded(name))
