"""What every kind of storage offers. Paths are relative to its root, with forward slashes."""

import posixpath
import re
import secrets
from contextlib import AbstractContextManager, suppress
from typing import IO, TYPE_CHECKING, Annotated, ClassVar, Self

from pydantic import AfterValidator, Field

from connections.connectors.base import Connector, Traits, matching
from connections.connectors.errors import Problem
from connections.connectors.stages import Stages

if TYPE_CHECKING:
    import pyarrow as pa

_OWN_FOLDER = re.compile(r"[a-z0-9]+/(tables|staging)/[0-9a-f]{24}")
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


def new_folder(installation: str, area: str) -> str:
    return f"{installation}/{area}/{secrets.token_hex(12)}"


def _without_port(authority: str) -> str:
    return re.sub(r":\d+$", "", authority.lower())


class Storage(Connector):
    # Whether `duplicate` costs nothing.
    shares_bytes: ClassVar[bool] = False
    makes_folders_for_files: ClassVar[bool] = False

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

    def files(self, folder: str) -> list[str]:
        raise NotImplementedError

    def size(self, path: str) -> int:
        raise NotImplementedError

    def duplicate(self, path: str, to: str) -> None:
        """Files never change once stored, so the two may share their bytes."""
        raise NotImplementedError

    def move(self, path: str, to: str) -> None:
        """The file appears whole. Moving it a second time does nothing."""
        raise NotImplementedError

    def _remove(self, folder: str) -> None:
        raise NotImplementedError

    def remove(self, folder: str) -> None:
        if not _OWN_FOLDER.fullmatch(folder):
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
        return folder if _OWN_FOLDER.fullmatch(folder) and folder.startswith(f"{installation}/") else None

    def test(self, stages: Stages) -> None:
        folder, content = new_folder("probe", "staging"), secrets.token_bytes(16)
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
                self.remove(folder)
            raise
        self.remove(folder)
