"""The settings that reach HiveServer2, whether by Thrift or through Beeline."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from connections.connectors import network
from connections.connectors.base import OptionalHost, Password, Port, Queryable, Traits, Tunnel, matching
from connections.connectors.errors import Problem
from connections.connectors.hive.endpoints import Endpoint
from connections.connectors.hive.quoting import HQL
from connections.connectors.kerberos.connector import KerberosLogin, ServicePrincipal
from connections.connectors.stages import Stages
from connections.connectors.tls import Authority, TlsMode
from connections.connectors.uris import Uri, is_true, join_hosts

AUTH_MODES = {
    "plain": "User and password",
    "kerberos": "Kerberos",
    "nosasl": "No login (NOSASL)",
}
PORTS = {"binary": 10000, "http": 10001}
USUAL_PRINCIPAL = "hive/_HOST"
PROXY_USER = r"\w[\w.@-]{0,127}"
_SPELLINGS = {
    "none": "plain",
    "ldap": "plain",
    "custom": "plain",
    "pam": "plain",
    "sasl": "plain",
    "gssapi": "kerberos",
}

Auth = Annotated[
    Literal["plain", "kerberos", "nosasl"], Field(title="Login"), Traits(guards_secret=True, choices=AUTH_MODES)
]
User = Annotated[
    str,
    Field(title="User"),
    matching(r"\w[\w.@\\-]{0,127}", "A user name holds only letters, digits and . @ \\ - _"),
    Traits(guards_secret=True, only_with={"auth": ("plain", "nosasl")}),
]


def _is_used(password: str, info: ValidationInfo) -> str:
    if password and info.data.get("auth", "plain") != "plain":
        raise ValueError("This login checks no password. Remove it, or choose the login with a password.")
    return password


PlainPassword = Annotated[Password, AfterValidator(_is_used), Traits(only_with={"auth": ("plain",)})]
HivePrincipal = Annotated[ServicePrincipal, Traits(placeholder="hive/_HOST@EXAMPLE.COM")]


def security_from(uri: Uri) -> dict[str, Any]:
    auth = uri.take("auth", "auth_mechanism").lower()
    principal = uri.take("principal") or uri.take("kerberos_service_name")
    auth = _SPELLINGS.get(auth, auth) or ("kerberos" if principal else "")
    account = uri.account()
    # Tools that insist on a password are given a dummy, which these logins never send.
    account |= {"password": ""} if auth == "kerberos" else {}
    return account | {
        "auth": auth,
        "principal": principal,
        "tls": "verify" if is_true(uri.take("ssl", "use_ssl")) else "",
    }


class HiveLogin(Queryable):
    dialect = HQL

    host: Annotated[OptionalHost, Field(description="Empty where ZooKeeper finds it.")] = ""
    port: Port = 10000
    auth: Annotated[Auth, Field(description="NONE, LDAP and CUSTOM take a user.")] = "plain"
    database: Annotated[
        str,
        Field(title="Default database", description="For tables named without one."),
        matching(r"[A-Za-z0-9_]{1,128}", "A Hive database name holds only letters, digits and _"),
    ] = "default"
    user: User = "hive"
    password: PlainPassword = ""
    kerberos: KerberosLogin = ""
    principal: HivePrincipal = ""
    transport: Annotated[
        Literal["binary", "http"],
        Field(title="Transport"),
        Traits(guards_secret=True, choices={"binary": "Binary", "http": "HTTP"}),
    ] = "binary"
    tls: TlsMode = "off"
    tls_ca: Authority = ""
    http_path: Annotated[
        str,
        Field(title="HTTP path", description="For Knox, gateway/default/hive."),
        matching(r"[\w./-]{1,200}", "Give a path such as cliservice."),
        AfterValidator(lambda path: path.strip("/")),
        Traits(guards_secret=True, only_with={"transport": ("http",)}),
    ] = "cliservice"
    tunnel: Tunnel = ""
    zookeeper: Annotated[
        str,
        Field(title="ZooKeeper", description="Its hosts, in place of Host and Port.", max_length=2000),
        network.host_list(2181),
        Traits(guards_secret=True, rare=True, placeholder="zk1:2181, zk2:2181"),
    ] = ""
    zookeeper_namespace: Annotated[
        str,
        Field(title="ZooKeeper namespace"),
        matching(r"/?\w[\w./-]{0,200}", "Give a name such as hiveserver2."),
        AfterValidator(lambda path: path.strip("/")),
        Traits(guards_secret=True, rare=True),
    ] = "hiveserver2"
    proxy_user: Annotated[
        str,
        Field(title="Proxy user", description="Hive runs every statement as this user."),
        matching(f"|{PROXY_USER}", "A user name holds only letters, digits and . @ - _"),
        Traits(rare=True),
    ] = ""
    as_owner: Annotated[
        bool,
        Field(title="Act as the Pipeline's owner", description="Outside a Pipeline, as whoever is signed in."),
        Traits(rare=True),
    ] = False

    @model_validator(mode="before")
    @classmethod
    def _has_the_usual_port(cls, values: Any) -> Any:
        return {"port": PORTS.get(values.get("transport"), PORTS["binary"])} | values

    @field_validator("as_owner")
    @classmethod
    def _has_one_proxy_user(cls, as_owner: bool, info: ValidationInfo) -> bool:
        if as_owner and info.data.get("proxy_user"):
            raise ValueError("Choose this or a fixed proxy user, not both.")
        return as_owner

    @model_validator(mode="after")
    def _can_be_found(self) -> Self:
        if self.host and self.zookeeper:
            raise ValueError("Give a Host, or ZooKeeper's hosts, not both.")
        if self.needs_server and not self.host and not self.zookeeper:
            raise ValueError("Fill in the Host of HiveServer2, or ZooKeeper under More settings.")
        return self

    @classmethod
    def settings_from(cls, uri: Uri) -> dict[str, Any]:
        settings, mode = security_from(uri), uri.take("serviceDiscoveryMode").lower()
        if mode not in ("", "zookeeper"):
            raise Problem("HiveHub knows only serviceDiscoveryMode=zooKeeper. Use that, or give HiveServer2's host.")
        if is_true(uri.take("high_availability")) or mode:
            settings["zookeeper"] = join_hosts(uri.hosts)
        else:
            settings = uri.login() | settings
        transport = (uri.take("transportMode", "hive.server2.transport.mode", "transport") or "binary").lower()
        # As PyHive and SQLAlchemy spell it.
        if (web := uri.take("scheme").lower() or uri.text.lower().partition("://")[0].partition("+")[2]).startswith(
            "http"
        ):
            transport, settings["tls"] = "http", "verify" if web == "https" else settings["tls"]
        proxy_user = uri.take("proxy_user", "hive.server2.proxy.user")
        return settings | {
            "port": settings.get("port") or PORTS.get(transport),
            "database": uri.path.strip("/"),
            "transport": transport,
            "http_path": uri.take("httpPath", "hive.server2.thrift.http.path"),
            # As in Airflow, these two are no names.
            "proxy_user": "" if proxy_user in ("owner", "login") else proxy_user,
            "as_owner": proxy_user == "owner" or None,
        }

    @property
    def needs_server(self) -> bool:
        return True

    @property
    def address(self) -> str:
        return f"ZooKeeper {self.zookeeper}" if self.zookeeper else network.address(self.host, self.port)

    @property
    def identity(self) -> str:
        return f"{super().identity} {self._person if self.as_owner else ''}"

    @property
    def endpoint(self) -> Endpoint:
        principal = self.principal or USUAL_PRINCIPAL
        return Endpoint(self.host, self.port, self.auth, principal, self.tls, self.transport, self.http_path)

    def endpoints(self, stages: Stages) -> list[Endpoint]:
        if not self.zookeeper:
            return [self.endpoint]
        from connections.connectors.hive.discovery import registered

        return registered(self, stages)

    def acts_as(self, asked: str = "") -> str:
        """The proxy user, if any. A Step may choose one only where the Connection does not."""
        own = self._person if self.as_owner else self.proxy_user
        if self.as_owner and own is not None and not re.fullmatch(PROXY_USER, own):
            raise Problem(
                f"{self.described} acts as the Pipeline's owner. Make “owner” that person's user name in Hive."
            )
        if own and asked not in ("", own):
            raise Problem(f"{self.described} always acts as “{own}”. Remove “proxy_user” from the Step.")
        return own or asked
