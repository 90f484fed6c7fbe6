"""Storage in HDFS, through WebHDFS, HttpFS or Knox."""

from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo, field_validator

from connections.connectors import network
from connections.connectors.base import Password, Traits, Tunnel, matching
from connections.connectors.keeping import Shared
from connections.connectors.kerberos.connector import KerberosLogin, ServicePrincipal
from connections.connectors.storage.base import HiveUri, RootPath
from connections.connectors.storage.remote import Driver, Remote
from connections.connectors.tls import Authority, TlsMode
from connections.connectors.uris import Uri, is_true, join_hosts

AUTH_MODES = {"simple": "User name alone", "kerberos": "Kerberos", "password": "User and password (Knox)"}
API_PATH = "/webhdfs/v1"
_drivers = Shared[Driver]()


class WebHdfs(Remote):
    kind = "webhdfs"
    label = "HDFS storage"
    summary = "Transfers' files in HDFS, through WebHDFS or HttpFS."
    icon = "folder"
    rank = 3
    makes_folders_for_files = True
    schemes = ("webhdfs", "swebhdfs", "httpfs")
    example_uri = "webhdfs://etl@namenode1:9870,namenode2:9870/data/hivehub"

    hosts: Annotated[
        str,
        Field(
            title="Hosts", description="The web port of each NameNode, or of HttpFS.", pattern=r"\w", max_length=2000
        ),
        network.host_list(9870),
        Traits(guards_secret=True, placeholder="namenode1:9870, namenode2:9870"),
    ]
    path: Annotated[RootPath, Field(description="In HDFS."), Traits(placeholder="/data/hivehub")]
    auth: Annotated[
        Literal["simple", "kerberos", "password"], Field(title="Login"), Traits(guards_secret=True, choices=AUTH_MODES)
    ] = "simple"
    user: Annotated[
        str,
        Field(title="User"),
        matching(r"\w[\w.@-]{0,127}", "A user name holds only letters, digits and . @ - _"),
        Traits(guards_secret=True, only_with={"auth": ("simple", "password")}),
    ] = "hive"
    password: Annotated[Password, Traits(only_with={"auth": ("password",)})] = ""
    kerberos: KerberosLogin = ""
    principal: ServicePrincipal = "HTTP/_HOST"
    tls: TlsMode = "off"
    tls_ca: Authority = ""
    tunnel: Tunnel = ""
    hive_uri: Annotated[
        HiveUri,
        Field(description="Empty: that path, where HDFS is Hive's default file system."),
        Traits(placeholder="hdfs://nameservice1/data/hivehub"),
    ] = ""
    api_path: Annotated[
        str,
        Field(title="Path of the API", description="For Knox, /gateway/default/webhdfs/v1."),
        matching(r"(/[\w.-]+){1,10}", "Give a path such as /webhdfs/v1."),
        Traits(guards_secret=True, rare=True),
    ] = API_PATH

    @field_validator("password")
    @classmethod
    def _is_used(cls, password: str, info: ValidationInfo) -> str:
        if password and info.data.get("auth", "password") != "password":
            raise ValueError("This login checks no password. Remove it, or choose the login with a password.")
        return password

    @classmethod
    def settings_from(cls, uri: Uri) -> dict[str, Any]:
        account, (gateway, api, path) = uri.account(), uri.path.rpartition(API_PATH)
        is_tls = uri.scheme == "swebhdfs" or is_true(uri.take("ssl", "use_ssl"))
        return account | {
            "hosts": join_hosts(uri.hosts),
            "path": path,
            "api_path": gateway + api,
            "auth": uri.take("auth").lower() or ("password" if account["password"] else ""),
            "tls": "verify" if is_tls else "",
        }

    @property
    def address(self) -> str:
        return f"{self.path} at {self.hosts}"

    @property
    def root_uri(self) -> str:
        return self.hive_uri or f"hdfs://{self.path}"

    def driver(self) -> Driver:
        from connections.connectors.storage.webhdfs_driver import WebHdfsDriver

        return _drivers.get(self.identity, lambda: WebHdfsDriver(self))
