"""A Kerberos login, which the Connections to a cluster share."""

import base64
import binascii
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, ValidationInfo, field_validator

from connections.connectors import network
from connections.connectors.base import Connector, Traits, Tunnel, matching
from connections.connectors.errors import Problem
from connections.connectors.stages import Stages
from connections.connectors.uris import Uri

if TYPE_CHECKING:
    from connections.connectors.kerberos.tickets import Tickets

_NAME, _REALM = r"\w[\w.$-]{0,127}(/[\w.-]{1,253})?", r"@[\w.-]{1,253}"
WITH_KERBEROS = {"auth": ("kerberos",)}


class Kerberos(Connector):
    kind = "kerberos"
    label = "Kerberos login"
    summary = "A principal and its keytab, for Hive and HDFS."
    icon = "key"
    rank = 9
    schemes = ("kerberos",)
    example_uri = ""

    principal: Annotated[
        str,
        Field(title="Principal"),
        matching(f"|{_NAME}{_REALM}", "Give the principal with its realm, as in etl@EXAMPLE.COM."),
        Traits(guards_secret=True, placeholder="etl@EXAMPLE.COM"),
    ] = ""
    kdc: Annotated[
        str,
        Field(title="KDC", description="Empty: as in the worker's krb5.conf, or in DNS.", max_length=2000),
        network.host_list(88),
        Traits(guards_secret=True, placeholder="kdc1.example.com, kdc2.example.com"),
    ] = ""
    keytab: Annotated[
        str,
        Field(
            title="Keytab",
            description="Without one, the ticket that kinit left for the worker's user is used.",
            max_length=100_000,
            repr=False,
        ),
        Traits(secret=True, upload="base64"),
    ] = ""
    tunnel: Tunnel = ""

    @field_validator("kdc", "keytab")
    @classmethod
    def _has_a_principal(cls, value: str, info: ValidationInfo) -> str:
        if value and info.data.get("principal") == "":
            raise ValueError("This needs a principal too. Fill that in.")
        return value

    @field_validator("keytab")
    @classmethod
    def _is_a_keytab(cls, text: str) -> str:
        try:
            is_keytab = base64.b64decode(text).startswith(b"\x05\x02")
        except binascii.Error, ValueError:
            is_keytab = False
        if text and not is_keytab:
            raise ValueError("That is not a keytab. Choose the file that ktutil, kadmin or ktpass wrote.")
        return text

    @field_validator("tunnel")
    @classmethod
    def _has_a_kdc(cls, tunnel: str, info: ValidationInfo) -> str:
        if tunnel and info.data.get("kdc") == "":
            raise ValueError("A tunnel needs the KDC's host. Fill that in.")
        return tunnel

    @classmethod
    def settings_from(cls, uri: Uri) -> dict[str, Any]:
        return {"principal": uri.user and f"{uri.user}@{uri.hosts[0][0]}"}

    @classmethod
    def missing(cls) -> str:
        if find_spec("gssapi"):
            return ""
        return (
            "Kerberos needs an extra on each worker. Install libkrb5-dev or krb5-devel, "
            "then run: pip install 'hivehub[kerberos]'"
        )

    @property
    def address(self) -> str:
        return self.principal or "the worker's ticket"

    def tickets(self) -> Tickets:
        if missing := self.missing():
            raise Problem(missing)
        from connections.connectors.kerberos.tickets import tickets_of

        return tickets_of(self)

    def test(self, stages: Stages) -> None:
        if self.kdc:
            network.first_answer(
                network.hosts_in(self.kdc), lambda kdc: network.dial(self, *kdc, stages), stages
            ).close()
        self.tickets().report(stages, is_fresh=True)


KerberosLogin = Annotated[
    str,
    Field(title="Kerberos login", description="None: the worker's own ticket, from kinit."),
    Traits(refers_to=Kerberos, only_with=WITH_KERBEROS),
]
ServicePrincipal = Annotated[
    str,
    Field(title="The server's principal", description="_HOST stands for the server's host name."),
    matching(f"|{_NAME}({_REALM})?", "Give a principal such as hive/_HOST@EXAMPLE.COM."),
    Traits(only_with=WITH_KERBEROS),
]


def tickets_for(connector: Connector) -> Tickets:
    return (connector.linked("kerberos", Kerberos) or Kerberos()).tickets()


def service_at(principal: str, host: str) -> str:
    """A bare name, such as hive, is a service on that host."""
    name, at, realm = principal.partition("@")
    return (name if "/" in name or at else f"{name}/_HOST").replace("_HOST", host.lower()) + at + realm
