"""The settings that reach HiveServer2, whether by Thrift or through Beeline."""

from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo, field_validator

from connections.connectors import network
from connections.connectors.base import Host, Password, Port, Queryable, Traits, matching
from connections.connectors.errors import Problem
from connections.connectors.hive.quoting import HQL
from connections.connectors.uris import Uri, is_true

AUTH_MODES = {"plain": "User and password (NONE, LDAP, CUSTOM)", "nosasl": "No login (NOSASL)"}
_SPELLINGS = {"none": "plain", "ldap": "plain", "custom": "plain", "pam": "plain"}


class HiveLogin(Queryable):
    dialect = HQL

    host: Host
    port: Port = 10000
    user: Annotated[
        str,
        Field(title="User"),
        matching(r"\w[\w.@\\-]{0,127}", "A user name holds only letters, digits and . @ \\ - _"),
        Traits(guards_secret=True),
    ] = "hive"
    password: Password = ""
    database: Annotated[
        str,
        Field(title="Default database", description="Used where a table is named without its database."),
        matching(r"[A-Za-z0-9_]{1,128}", "A Hive database name holds only letters, digits and _"),
    ] = "default"
    auth: Annotated[
        Literal["plain", "nosasl"],
        Field(title="Login", description="As in the server's hive.server2.authentication."),
        Traits(guards_secret=True, rare=True, choices=AUTH_MODES),
    ] = "plain"

    @field_validator("auth")
    @classmethod
    def _uses_the_password(cls, auth: str, info: ValidationInfo) -> str:
        if auth == "nosasl" and info.data.get("password"):
            raise ValueError("NOSASL checks no password. Remove the password, or choose the other login.")
        return auth

    @classmethod
    def settings_from(cls, uri: Uri) -> dict[str, Any]:
        auth = uri.take("auth", "auth_mechanism").lower()
        # Dropping one of these silently would send the password in a way that the user did not choose.
        unsupported = {
            "Kerberos": uri.take("principal", "kerberos_service_name") or auth in ("kerberos", "gssapi"),
            "TLS": is_true(uri.take("ssl", "use_ssl")),
            "HTTP transport": uri.take("transportMode").lower() == "http",
            "ZooKeeper discovery": uri.take("serviceDiscoveryMode") or is_true(uri.take("high_availability")),
        }
        for feature, is_asked in unsupported.items():
            if is_asked:
                raise Problem(
                    f"The URI asks for {feature}, which HiveHub cannot use with Hive. "
                    "Connect to a binary Thrift port that takes a user and password."
                )
        return uri.login() | {"auth": _SPELLINGS.get(auth, auth)}

    @property
    def address(self) -> str:
        return network.address(self.host, self.port)
