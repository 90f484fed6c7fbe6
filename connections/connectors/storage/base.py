"""What every kind of storage offers. Paths are relative to its root, with forward slashes."""

import posixpath
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import IO, TYPE_CHECKING, Annotated, ClassVar, Self

from pydantic import AfterValidator, Field

from connections.connectors.base import GivesRows, Traits, matching
from connections.connectors.errors import Problem
from connections.connectors.stages import Stages

if TYPE_CHECKING:
    import pyarrow as pa

    from connections.connectors.source import Selection, Source

# After so long, a file in the making is taken for a dead worker's.
ABANDONED_SECONDS = 24 * 3600
_UNFINISHED = re.compile(r"\.hivehub-[0-9a-f]{16}\.part")
OWN_FOLDER = re.compile(r"[a-z0-9]+/(tables|staging)/[0-9a-f]{24}")
_URI = re.compile(r"(?P<scheme>[a-z][a-z0-9]*):(?://(?P<authority>[^/]*))?(?P<path>/.*|)")
# Hadoop reads these characters as a pattern or a list of paths, and Hive expands ${...}.
PATH_CHARACTERS = r"[^\x00-\x1f*?\[\]{},%:;#\\]{0,1000}"
NOT_IN_PATH = "without any of * ? [ ] { } , % : ; # \\"

RootPath = Annotated[
    str,
    Field(title="Folder"),
    matching(f"/{PATH_CHARACTERS}", f"Give an absolute path, {NOT_IN_PATH}"),
    AfterValidator(lambda path: posixpath.normpath("/" + path.lstrip("/"))),
]
InnerPath = Annotated[
    str,
    matching(PATH_CHARACTERS, f"Give a path {NOT_IN_PATH}"),
    AfterValidator(lambda path: "/".join(part for part in path.split("/") if part.strip("."))),
]
HiveUri = Annotated[
    str,
    Field(title="The same folder as Hive sees it"),
    matching(
        rf"|[a-z][a-z0-9]*:(//[\w.:@-]*)?(/{PATH_CHARACTERS})?",
        f"Give a URI such as file:///mnt/hivehub or hdfs://cluster/hivehub, {NOT_IN_PATH}",
    ),
]
MountedUri = Annotated[
    HiveUri, Field(description="Empty: the same path, on Hive's machines."), Traits(placeholder="file:///mnt/hivehub")
]


@dataclass(frozen=True)
class Entry:
    path: str
    is_folder: bool = False
    size: int = 0
    # In seconds since 1970.
    modified: float = 0

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def modified_at(self) -> datetime:
        return datetime.fromtimestamp(self.modified, UTC)


def new_folder(installation: str, area: str) -> str:
    return f"{installation}/{area}/{secrets.token_hex(12)}"


def _without_port(authority: str) -> str:
    return re.sub(r":\d+$", "", authority.lower())


class Storage(GivesRows):
    # Whether `duplicate` costs nothing.
    shares_bytes: ClassVar[bool] = False
    makes_folders_for_files: ClassVar[bool] = False

    read_only: Annotated[bool, Field(title="Only read files from it"), Traits(rare=True)] = False

    def open_source(self, selection: Selection) -> AbstractContextManager[Source]:
        from connections.connectors.files.source import FileSource

        return nullcontext(FileSource(self, selection))

    def impatient(self) -> Self:
        """For a Test, which should fail at once."""
        return self

    @property
    def root_uri(self) -> str:
        """The root as Hive sees it."""
        raise NotImplementedError

    @property
    def drawback(self) -> str:
        """Why SET LOCATION would refuse its folders, if it would."""
        if not re.search(r'[\s"<>^`|]', self.root_uri):
            return ""
        return (
            f'Hive cannot switch a table to a path with a space or any of " < > ^ ` |, so it copies the rows out of '
            f"{self.root_uri} with a job. A plainer path, or a symbolic link, is much faster."
        )

    def make(self, folder: str) -> None:
        raise NotImplementedError

    def create(self, path: str) -> AbstractContextManager[pa.NativeFile]:
        """The file is stored for good once the block ends."""
        raise NotImplementedError

    def open(self, path: str) -> AbstractContextManager[IO[bytes]]:
        raise NotImplementedError

    def entries(self, folder: str) -> list[Entry] | None:
        """None if there is no such folder."""
        raise NotImplementedError

    def files(self, folder: str) -> list[str]:
        return sorted(entry.path for entry in self._own_entries(folder))

    def _own_entries(self, folder: str) -> list[Entry]:
        """Of a folder that HiveHub made, and that must therefore be there."""
        if (entries := self.entries(folder)) is None:
            raise self.lacks(folder)
        return entries

    def lacks(self, path: str) -> Problem:
        return Problem(f"{self.described} has no {path}. Check that nobody else deletes files there.")

    def top_entries(self) -> list[Entry]:
        if (entries := self.entries("")) is None:
            raise Problem(f"{self.described} has no folder {self.address}. Create or mount it, or correct the path.")
        return entries

    def size(self, path: str) -> int:
        raise NotImplementedError

    def duplicate(self, path: str, to: str) -> None:
        """Files never change once stored, so the two may share their bytes."""
        raise NotImplementedError

    def move(self, path: str, to: str) -> None:
        """The file appears whole. Moving it a second time does nothing."""
        raise NotImplementedError

    def check_writable(self) -> None:
        if self.read_only:
            raise Problem(f"{self.described} is only for reading. Choose another, or change that setting.")

    @contextmanager
    def publishing(self, path: str) -> Iterator[pa.NativeFile]:
        """The file appears whole once the block ends, in place of any other of its name."""
        self.check_writable()
        folder = posixpath.dirname(path)
        if (neighbours := self.entries(folder) if folder else self.top_entries()) is None:
            self.make(folder)
        for entry in neighbours or []:
            if entry.path == path and entry.is_folder:
                raise Problem(f"{path} is a folder in {self.described}. Name a file.")
            if _UNFINISHED.fullmatch(entry.name) and entry.modified < time.time() - ABANDONED_SECONDS:
                with suppress(Problem):
                    self._delete(entry.path)
        unfinished = posixpath.join(folder, f".hivehub-{secrets.token_hex(8)}.part")
        try:
            with self.create(unfinished) as file:
                yield file
                size = file.tell()
            if self.size(unfinished) != size:
                raise Problem(f"{self.described} kept only a part of {path}. Check its disk, then try again.")
            self._replace(unfinished, path)
        except BaseException:
            with suppress(Problem):
                self.impatient()._delete(unfinished)
            raise

    def _replace(self, path: str, to: str) -> None:
        raise NotImplementedError

    def _delete(self, path: str) -> None:
        raise NotImplementedError

    def _remove(self, folder: str) -> None:
        raise NotImplementedError

    def remove(self, folder: str) -> None:
        if not OWN_FOLDER.fullmatch(folder):
            raise Problem(f"HiveHub did not make the folder “{folder}”, so it will not delete it.")
        self._remove(folder)

    def uri(self, folder: str) -> str:
        return f"{self.root_uri.removesuffix('/')}/{folder}"

    def own_folder(self, location: str, installation: str) -> str | None:
        """The folder behind a location that Hive reports, if this installation made it here."""
        theirs, ours = _URI.fullmatch(location), _URI.fullmatch(self.root_uri)
        if not theirs or not ours or theirs["scheme"] != ours["scheme"]:
            return None
        # Hive adds the default authority to a URI that has none, and may add or drop the default port.
        if ours["authority"] and _without_port(ours["authority"]) != _without_port(theirs["authority"] or ""):
            return None
        folder = theirs["path"].removeprefix(ours["path"].rstrip("/") + "/")
        return folder if OWN_FOLDER.fullmatch(folder) and folder.startswith(f"{installation}/") else None

    def test(self, stages: Stages) -> None:
        if self.read_only:
            stages.begin("List the folder").note = f"{len(self.top_entries()):,} file(s) and folder(s)"
            return
        folder, content = f".hivehub-test-{secrets.token_hex(8)}", secrets.token_bytes(16)
        stages.begin("Write a file")
        self.make(folder)
        try:
            with self.create(f"{folder}/probe") as output:
                output.write(content)
            stages.begin("Read it back")
            with self.open(f"{folder}/probe") as stored:
                if stored.read() != content:
                    raise Problem(f"{self.described} returned other bytes than were written. Check the disk.")
            stages.begin("Delete it")
        except Problem:
            with suppress(Problem):
                self._remove(folder)
            raise
        self._remove(folder)
