"""JSON lines: an object on each line. Numbers stay the digits that were written."""

import io
import json
from collections.abc import Generator
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from connections.connectors.files.options import MOST_COLUMNS, FileOptions, folded
from connections.connectors.files.pieces import Flaw, Parsing, Piece, check_names
from connections.connectors.files.stored import Block, StoredFile

DEEPEST = 100


class _Digits(str):
    __slots__ = ()


class _Object(tuple[tuple[str, Any], ...]):
    """Its pairs, so that a key that comes twice is seen."""

    __slots__ = ()


_decode = json.JSONDecoder(
    parse_float=_Digits, parse_int=_Digits, parse_constant=_Digits, object_pairs_hook=_Object
).decode


class JsonLinesReader:
    unit = "line"
    is_sparse = True
    delimiter = ","
    remark = ""

    def __init__(self, file: StoredFile, options: FileOptions) -> None:
        self._file = file
        self.types: dict[str, tuple[str, Any]] = {}
        self._spellings: dict[str, str] = {}
        with closing(self._blocks()) as blocks:
            first = next((block for block in blocks if block.content.strip()), None)
        if first and first.content.lstrip().startswith((b"[", b"{\n", b"{\r")):
            raise file.fault(1, "this is one JSON document. Write an object on each line, as `jq -c '.[]'` does.")
        if first and (flaws := self._parse(first).flaws) and not self._spellings:
            raise file.fault(flaws[0].line, flaws[0].what)
        self.names = list(self._spellings.values()) if first else None
        check_names(file.path, self.names or [])

    def _blocks(self) -> Generator[Block]:
        return self._file.blocks(lambda content: content.rfind(b"\n") + 1)

    def pieces(self) -> Generator[Parsing]:
        with closing(self._blocks()) as blocks:
            yield from (partial(self._parse, block) for block in blocks)

    def _parse(self, block: Block) -> Piece:
        rows, lines, flaws = [], [], []
        keys: dict[str, None] = {}
        for line, text in enumerate(io.StringIO(self._file.text_of(block), newline=None), block.first_line):
            if text.strip(" \t\n\x1a"):
                try:
                    rows.append(row := _row(text))
                    lines.append(line)
                    keys |= row
                except ValueError as error:
                    flaws.append(Flaw(line, str(error), text.rstrip()))
                if len(keys) > MOST_COLUMNS:
                    raise self._file.fault(line, f"there are over {MOST_COLUMNS:,} keys, which is the limit.")
        piece = Piece({}, np.array(lines, np.int64), flaws)
        for key in keys:
            self._add(piece, key, [row.get(key) for row in rows])
        return piece

    def _add(self, piece: Piece, key: str, values: list[Any]) -> None:
        self._spellings.setdefault(name := folded(key), key.strip())
        kinds = set(map(type, values))
        if kinds & {str, list, _Object}:
            piece.texts.add(name)
        if kinds & {bool, list, _Object}:
            values = [value if value is None or isinstance(value, str) else _as_json(value) for value in values]
        try:
            array = pa.array(values, pa.string())
        except UnicodeEncodeError as error:
            line = piece.lines[values.index(error.object)]
            raise self._file.fault(line, f"column “{key}” holds half of a surrogate pair. Correct the row.") from None
        if (earlier := piece.columns.get(name)) is not None:
            both = np.flatnonzero(np.array(earlier.is_valid()) & np.array(array.is_valid()))
            if len(both):
                raise self._file.fault(piece.lines[both[0]], f"two keys are spelled like “{key}”. Rename one.")
            array = earlier.fill_null(array)
        piece.columns[name] = array


def _row(text: str) -> dict[str, Any]:
    try:
        pairs = _decode(text)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"this is no valid JSON, at character {error.pos + 1}: {error.msg}. Correct the row."
        ) from None
    except RecursionError:
        pairs = None
    if pairs is None or (text.count("[") + text.count("{") > DEEPEST and _is_deeper(pairs, DEEPEST)):
        raise ValueError(f"this is no object, or is nested over {DEEPEST} deep, which is the limit. Correct the row.")
    if not isinstance(pairs, _Object):
        raise ValueError("this is no object. Write each row as {…}.")
    if len(row := dict(pairs)) < len(pairs):
        raise ValueError("a key comes twice. Correct the row.")
    return row


def _is_deeper(value: Any, levels: int) -> bool:
    inner = [item for _, item in value] if isinstance(value, _Object) else value if isinstance(value, list) else None
    return inner is not None and (not levels or any(_is_deeper(item, levels - 1) for item in inner))


def _as_json(value: Any) -> str:
    if isinstance(value, _Object):
        return "{" + ",".join(f"{_as_json(key)}:{_as_json(item)}" for key, item in value) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(_as_json, value))}]"
    return value if isinstance(value, _Digits) else json.dumps(value, ensure_ascii=False)
