"""Storage in a folder of another machine, written over SFTP."""

from typing import Annotated, Any

from pydantic import Field

from connections.connectors.base import Traits
from connections.connectors.ssh.login import SshLogin
from connections.connectors.stages import Stages
from connections.connectors.storage.base import MountedUri, RootPath
from connections.connectors.storage.remote import Driver, Remote
from connections.connectors.uris import Uri


class Sftp(Remote, SshLogin):
    kind = "sftp"
    label = "SFTP storage"
    summary = "Transfers' files in a folder of Hive's own machine."
    icon = "folder"
    rank = 3
    schemes = ("sftp",)
    example_uri = "sftp://hive@host:22/srv/hivehub"
    shares_bytes = True

    path: Annotated[RootPath, Field(description="On that machine. It must exist."), Traits(placeholder="/srv/hivehub")]
    hive_uri: MountedUri = ""

    @classmethod
    def settings_from(cls, uri: Uri) -> dict[str, Any]:
        return SshLogin.settings_from(uri) | {"path": uri.path}

    @property
    def address(self) -> str:
        return super().address + self.path

    @property
    def root_uri(self) -> str:
        return self.hive_uri or f"file://{self.path}"

    def test(self, stages: Stages) -> None:
        from connections.connectors.ssh.sessions import sign_in

        sign_in(self, stages, may_pin=True).close()
        Remote.test(self.model_copy(update=stages.pinned), stages)

    def driver(self) -> Driver:
        from connections.connectors.storage.sftp_driver import SftpDriver

        return SftpDriver(self)
