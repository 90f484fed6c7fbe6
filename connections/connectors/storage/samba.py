"""Storage on a share of Samba or Windows."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from connections.connectors import network
from connections.connectors.base import Host, Password, Port, Traits, Tunnel, matching
from connections.connectors.storage.base import HiveUri, InnerPath
from connections.connectors.storage.remote import Driver, Remote
from connections.connectors.uris import Uri


class Samba(Remote):
    kind = "samba"
    label = "Samba share"
    summary = "Files on a share of Samba or Windows."
    icon = "share"
    rank = 3
    schemes = ("samba", "smb")
    example_uri = "smb://etl:password@host/reports/daily"

    host: Host
    port: Port = 445
    share: Annotated[
        str,
        Field(title="Share"),
        AfterValidator(lambda name: name.strip(" /\\")),
        matching(r'[^\x00-\x1f/\\:*?"<>|]{1,80}', "Give the share's name alone, with no host or folder."),
        Traits(placeholder="reports"),
    ]
    path: Annotated[
        InnerPath,
        Field(title="Folder", description="Inside the share. It must exist."),
        BeforeValidator(lambda path: str(path).replace("\\", "/")),
    ] = ""
    user: Annotated[
        str,
        Field(title="User", description="With a domain, DOMAIN\\user or user@domain."),
        matching(r"[^\x00-\x1f/:;|=,+*?<>]{1,256}", "Give the user's name."),
        Traits(guards_secret=True),
    ]
    password: Password = ""
    encrypt: Annotated[
        bool, Field(title="Encrypt the traffic, which needs SMB 3"), Traits(guards_secret=True, rare=True)
    ] = True
    tunnel: Annotated[Tunnel, Traits(rare=True)] = ""
    hive_uri: Annotated[
        HiveUri,
        Field(description="Only where Hive's machines mount it, to keep tables there."),
        Traits(rare=True, placeholder="file:///mnt/reports"),
    ] = ""

    @classmethod
    def settings_from(cls, uri: Uri) -> dict[str, Any]:
        login = uri.login()
        share, _, path = str(login.pop("database")).partition("/")
        # In a URI, a domain comes before a semicolon.
        return login | {"share": share, "path": path, "user": str(login["user"]).replace(";", "\\")}

    @property
    def address(self) -> str:
        return f"//{network.address(self.host, self.port).removesuffix(':445')}/{self.share}/{self.path}".rstrip("/")

    @property
    def root_uri(self) -> str:
        return self.hive_uri or f"smb:{self.address}"

    def driver(self) -> Driver:
        from connections.connectors.storage.samba_driver import SambaDriver

        return SambaDriver(self)
