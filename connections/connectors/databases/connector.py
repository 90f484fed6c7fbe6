"""What the kinds of database that are read through SQLAlchemy have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any, ClassVar
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field

from connections.connectors import database_settings as shared
from connections.connectors import network
from connections.connectors.base import Host, Password, Port, Readable, Traits, Tunnel, matching
from connections.connectors.catalog import Catalog
from connections.connectors.errors import Problem
from connections.connectors.stages import Stages
from connections.connectors.uris import Uri, is_true

if TYPE_CHECKING:
    from connections.connectors.databases.session import Session
    from connections.connectors.source import Selection, Source

# As libpq and Vertica's drivers spell them.
SSL_MODES = {
    "preferred": "prefer",
    "required": "require",
    "verify_ca": "verify-ca",
    "verify_identity": "verify-full",
    "disabled": "disable",
}


@cache
def _zones() -> dict[str, str]:
    return {zone.lower(): zone for zone in available_timezones()}


def _is_a_zone(name: str) -> str:
    # An offset is refused, since PostgreSQL would take it with the opposite sign.
    if not (zone := "UTC" if name == "UTC" else _zones().get(name.strip().lower())):
        raise ValueError("Give the name of a zone, such as UTC or Europe/Berlin.")
    return zone


Name = Annotated[str, matching(r"[^\x00-\x1f]{0,1024}", "Give a name on one line.")]
Schema = Annotated[Name, Field(title="Default schema", description="For tables named without one.")]
Zone = Annotated[
    str,
    Field(title="Time zone", description="For filters, and for the columns that hold an instant."),
    AfterValidator(_is_a_zone),
    Traits(rare=True),
]


class Database(Readable):
    icon = "database"
    rank = 1
    # The module of a driver that few need, which the extra named after the kind installs.
    optional_driver: ClassVar[str] = ""

    host: Host
    port: Port
    user: shared.User
    password: Password = ""
    database: Annotated[Name, Field(title="Database")] = ""
    default_schema: Schema = ""
    tunnel: Tunnel = ""
    max_connections: shared.MostConnections = 16
    max_rows_per_second: shared.MostRowsASecond = 0

    @classmethod
    def missing(cls) -> str:
        if not cls.optional_driver:
            return ""
        return f"HiveHub has not been tested against a real {cls.label}. {cls._lacking()}".strip()

    @classmethod
    def _lacking(cls) -> str:
        if not cls.optional_driver or find_spec(cls.optional_driver):
            return ""
        return f"Its driver is not installed. Run: pip install 'hivehub[{cls.kind}]'"

    @property
    def limits(self) -> tuple[int | None, int | None]:
        return self.max_connections, self.max_rows_per_second or None

    @property
    def address(self) -> str:
        return network.address(self.host, self.port)

    @property
    def default_namespace(self) -> str:
        return self.default_schema

    def _session(self) -> Session:
        raise NotImplementedError

    @contextmanager
    def connect(self, stages: Stages | None = None) -> Iterator[Session]:
        if lacking := self._lacking():
            raise Problem(f"{self.described} cannot be used yet. {lacking}")
        session = self._session()
        try:
            with self.reaching():
                session.open(stages)
            yield session
        finally:
            session.close()

    def test(self, stages: Stages) -> None:
        with self.connect(stages) as session:
            stage = stages.begin("List schemas")
            schemas = session.catalog().databases()
            stage.note = f"{len(schemas)} visible"
            stages.begin("Begin a snapshot").note = session.begin()

    @contextmanager
    def browse(self) -> Iterator[Catalog]:
        with self.connect() as session:
            yield session.catalog()

    @contextmanager
    def open_source(self, selection: Selection) -> Iterator[Source]:
        from connections.connectors.databases.source import DatabaseSource

        with self.connect() as session:
            yield DatabaseSource(session, selection)


class NegotiatingDatabase(Database):
    """PostgreSQL and Vertica, which agree on TLS in the same way, and have sessions with a time zone."""

    default_schema: Schema = "public"
    tls: shared.TlsChoice = "preferred"
    tls_ca: shared.UsedAuthority = ""
    tls_certificate: shared.ClientCertificate = ""
    tls_key: shared.ClientKey = ""
    time_zone: Zone = "UTC"

    @property
    def own_chain_and_key(self) -> str:
        return self.tls_key and f"{self.tls_certificate}\n{self.tls_key}\n"

    @classmethod
    def settings_from(cls, uri: Uri) -> dict[str, Any]:
        if uri.take("sslrootcert", "sslcert", "sslkey", "tls_cafile", "tls_certfile", "tls_keyfile"):
            raise Problem(
                "The URI names certificate files, which HiveHub does not read. Remove those options, then upload "
                "the files in the Connection's form."
            )
        mode, wants_tls = uri.take("sslmode", "tlsmode").lower().replace("_", "-"), uri.take("ssl")
        if wants_tls and not mode:
            # PostgreSQL's JDBC driver verifies unless it is told otherwise.
            secure = "verify-full" if uri.scheme == "jdbc:postgresql" else "require"
            mode = secure if is_true(wants_tls) else "disable"
        tls = {theirs: ours for ours, theirs in SSL_MODES.items()} | {"allow": "preferred"}
        schema = uri.take("currentSchema", "search_path")
        if (options := uri.options.get("options", "")).replace(" ", "").startswith("-csearch_path="):
            schema = uri.take("options").partition("=")[2] if options.count("=") == 1 else schema
        return uri.login() | {"tls": tls.get(mode, mode), "default_schema": schema.partition(",")[0].strip('" ')}
