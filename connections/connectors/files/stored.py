"""A stored file's bytes, unpacked, as UTF-8 in blocks of whole rows."""

import bz2
import codecs
import gzip
import io
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from connections.connectors.errors import Problem
from connections.connectors.files.options import split_name
from connections.connectors.storage.base import Entry, Storage

BLOCK_BYTES = 2 << 20
FETCHED_BYTES = 8 << 20
LONGEST_ROW = 16 << 20
# Real data packs to a twentieth or so.
MOST_EXPANSION, FREELY_EXPANDED_BYTES = 500, 64 << 20
_UNPACKERS: dict[str, Callable[[Any], Any]] = {"gz": gzip.open, "gzip": gzip.open, "bz2": bz2.open}


@dataclass(frozen=True)
class Block:
    content: bytes
    first_line: int


class StoredFile:
    def __init__(self, storage: Storage, entry: Entry, encoding: str) -> None:
        self.storage, self.entry, self.path, self._encoding = storage, entry, entry.path, encoding
        self._checksum: int | None = None

    def fault(self, line: int, what: str) -> Problem:
        return Problem(f"{self.path}, line {line:,}: {what}")

    def checksum(self) -> int:
        """Of the stored bytes. It costs nothing once they have been read."""
        if self._checksum is None:
            with self.storage.open(self.path) as file:
                self._checksum = _Summing(file).finish()
        return self._checksum

    def blocks(self, whole_rows: Callable[[bytes], int]) -> Generator[Block]:
        """`whole_rows` tells how many of the given bytes are those of complete rows."""
        rest, line = b"", 1
        with closing(self._chunks()) as chunks:
            for chunk in chunks:
                # Only once more is known to follow, so that a small file is one block.
                if end := whole_rows(rest):
                    content, rest = rest[:end], rest[end:]
                    yield Block(content, line)
                    line += count_lines(content)
                if len(rest) > LONGEST_ROW:
                    limit = f"{LONGEST_ROW >> 20} MB"
                    raise self.fault(line, f"the row is over {limit}, which is the limit. Look for an unclosed quote.")
                rest += chunk
        if rest:
            yield Block(rest, line)

    def _chunks(self) -> Generator[bytes]:
        """Cut anywhere."""
        chunks = self._unpacked()
        if codecs.lookup(self._encoding).name != "utf-8":
            chunks = (text.encode() for text in codecs.iterdecode(chunks, self._encoding))
        try:
            yield next(chunks, b"").removeprefix(codecs.BOM_UTF8)
            yield from chunks
        except UnicodeError as error:
            raise Problem(f"{self.path} is not {self._encoding} text. Correct “encoding”.", error) from None

    def _unpacked(self) -> Iterator[bytes]:
        unpack, size = _UNPACKERS.get(split_name(self.path)[2]), 0
        with self.storage.open(self.path) as stored:
            summing = _Summing(stored)
            # Every read of remote storage is a round trip.
            file = io.BufferedReader(summing, FETCHED_BYTES if self.entry.size > BLOCK_BYTES else 1 << 16)
            unpacked = unpack(file) if unpack else file
            while chunk := self._read(unpacked):
                if (size := size + len(chunk)) > max(FREELY_EXPANDED_BYTES, MOST_EXPANSION * summing.size):
                    raise Problem(
                        f"{self.path} unpacks to over {MOST_EXPANSION} times its size, which is the limit. "
                        "If it is real data, store it unpacked."
                    )
                yield chunk
            self._checksum = summing.finish()

    def _read(self, file: IO[bytes]) -> bytes:
        try:
            return file.read(BLOCK_BYTES)
        except (EOFError, OSError, zlib.error) as error:
            if getattr(error, "errno", None):
                raise
            raise Problem(
                f"{self.path} is damaged, cut short, or not packed as its name says. Store it again.", error
            ) from None

    def text_of(self, block: Block) -> str:
        try:
            return block.content.decode()
        except UnicodeDecodeError as error:
            raise self.fault(
                block.first_line + count_lines(block.content[: error.start]),
                "this is not UTF-8 text. Save it as UTF-8, or give its “encoding”, such as windows-1252 or utf-16.",
            ) from None


class _Summing(io.RawIOBase):
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._checksum, self.size = file, 0, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        content = self._file.read(len(buffer))
        buffer[: len(content)] = content
        self._checksum, self.size = zlib.crc32(content, self._checksum), self.size + len(content)
        return len(content)

    def finish(self) -> int:
        while self.read(FETCHED_BYTES):
            pass
        return self._checksum


def line_ends(content: bytes) -> NDArray[np.intp]:
    return np.flatnonzero(_is_line_end(content))


def count_lines(content: bytes) -> int:
    return int(np.count_nonzero(_is_line_end(content)))


def _is_line_end(content: bytes) -> NDArray[np.bool_]:
    """True of each line's last byte, whichever of LF, CRLF and CR ends it."""
    data = np.frombuffer(content, np.uint8)
    is_end = data == ord("\n")
    if b"\r" in content:
        is_end |= (data == ord("\r")) & ~np.append(is_end[1:], False)
    return is_end
