"""The settings of each kind of database."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, Field

from connections.connectors import database_settings as shared
from connections.connectors.base import OptionalHost, Port, Queryable, Traits, matching
from connections.connectors.catalog import Result
from connections.connectors.databases import quoting
from connections.connectors.databases.connector import Database, Name, NegotiatingDatabase, Schema
from connections.connectors.errors import Problem
from connections.connectors.monitor import SILENT, Monitor
from connections.connectors.scripts import Limit, ScriptOptions
from connections.connectors.uris import Uri, is_true

if TYPE_CHECKING:
    from connections.connectors.databases.session import Session


class PostgreSQL(NegotiatingDatabase, Queryable):
    kind = "postgresql"
    label = "PostgreSQL"
    summary = "A source of transfers."
    schemes = ("postgresql", "postgres", "jdbc:postgresql")
    dialect = quoting.POSTGRESQL
    example_uri = "postgresql://user:password@host:5432/database"

    port: Port = 5432
    max_lag_seconds: shared.MostLag = 300

    def _session(self) -> Session:
        from connections.connectors.databases.postgresql.session import PostgreSQLSession

        return PostgreSQLSession(self)

    @contextmanager
    def query(self, sql: str, monitor: Monitor = SILENT) -> Iterator[Result]:
        from connections.connectors.databases.postgresql.scripts import Script

        statement = self.dialect.one_statement(sql)
        with self.connect() as session, Script(session, "", monitor).statement(statement, True) as result:
            yield result

    def run_script(self, script: str, options: ScriptOptions, limit: Limit, monitor: Monitor) -> Result:
        from connections.connectors.databases.postgresql.scripts import Script

        options.refuse_hives(self.label)
        with self.connect() as session:
            return Script(session, options.database, monitor).run(script, limit)


class SqlServer(Database):
    kind = "sqlserver"
    label = "SQL Server"
    summary = "A source of transfers."
    schemes = ("mssql", "sqlserver", "jdbc:sqlserver")
    dialect = quoting.TRANSACT
    example_uri = "mssql://user:password@host:1433/database"
    optional_driver = "mssql_python"

    port: Port = 1433
    default_schema: Schema = "dbo"
    tls: Annotated[
        Literal["required", "verify_identity", "disabled"],
        Field(title="TLS"),
        Traits(
            guards_secret=True,
            choices={
                "required": shared.TLS_CHOICES["required"],
                "verify_identity": shared.TLS_CHOICES["verify_identity"],
                "disabled": "Encrypt only the login, unless the server insists",
            },
        ),
    ] = "required"
    tls_ca: Annotated[
        shared.UsedAuthority,
        Field(title="Server's certificate", description="Its own, where the worker does not trust its authority."),
    ] = ""
    isolation: Annotated[
        Literal["snapshot", "serializable", "read_committed"],
        Field(title="Isolation"),
        Traits(
            choices={
                "snapshot": "One snapshot, which the database must allow",
                "serializable": "One moment, by locks that make writers wait",
                "read_committed": "No single moment: rows that change meanwhile may be missed or repeated",
            },
            rare=True,
        ),
    ] = "snapshot"

    @classmethod
    def settings_from(cls, uri: Uri) -> dict[str, Any]:
        if "\\" in uri.hosts[0][0] or uri.take("instanceName"):
            raise Problem("HiveHub reaches a named instance by its port. Give the host and port, without the name.")
        encrypts, trusts = uri.take("encrypt").lower(), uri.take("trustServerCertificate")
        tls = "required" if is_true(trusts) or not encrypts else "verify_identity"
        login = uri.login()
        return login | {
            "database": uri.take("databaseName", "database") or login["database"],
            "user": uri.take("userName") or login["user"],
            "tls": "disabled" if encrypts in ("false", "no", "optional") else tls,
        }

    def _session(self) -> Session:
        from connections.connectors.databases.sqlserver import SqlServerSession

        return SqlServerSession(self)


class Vertica(NegotiatingDatabase):
    kind = "vertica"
    label = "Vertica"
    summary = "A source of transfers."
    schemes = ("vertica", "jdbc:vertica")
    dialect = quoting.POSTGRESQL
    example_uri = "vertica://user:password@host:5433/database"
    optional_driver = "vertica_python"

    port: Port = 5433

    def _session(self) -> Session:
        from connections.connectors.databases.vertica import VerticaSession

        return VerticaSession(self)


def _hold_no_secret(options: dict[str, str]) -> dict[str, str]:
    if any(re.search(r"(?i)(passw(or)?d|pwd|secret|token)\s*=", f"{name}={value}") for name, value in options.items()):
        raise ValueError("Options are shown, and not encrypted. Give the secret as the password.")
    return options


class AnyDatabase(Database):
    kind = "database"
    label = "Other database"
    summary = "Oracle, Teradata or any installed SQLAlchemy dialect, as a source."
    schemes = ("oracle", "teradata", "teradatasql", "jdbc:teradata")
    dialect = quoting.STANDARD
    example_uri = "oracle://user:password@host:1521?service_name=sales"
    # A driver's options can name the worker's files and libraries.
    is_for_admins = True

    host: OptionalHost = ""
    port: Annotated[int | None, Field(title="Port", ge=1, le=65535), Traits(guards_secret=True)] = None  # type: ignore[assignment]
    user: Annotated[Name, Field(title="User"), Traits(guards_secret=True)] = ""
    driver: Annotated[
        str,
        Field(title="Dialect", description="As it starts a SQLAlchemy URL. It must be installed on every worker."),
        matching(r"\w+(\+\w+)?", "Give a dialect such as teradatasql, or oracle+oracledb."),
        Traits(guards_secret=True, placeholder="oracle+oracledb"),
    ]
    options: Annotated[
        dict[str, str],
        Field(title="Options", description="For the driver, as in the URL. TLS is set here."),
        AfterValidator(_hold_no_secret),
        Traits(guards_secret=True, placeholder="service_name=sales"),
    ] = {}

    @classmethod
    def missing(cls) -> str:
        return "Values are as exact as the driver gives them. HiveHub has not been tested against Oracle or Teradata."

    @classmethod
    def settings_from(cls, uri: Uri) -> dict[str, Any]:
        if uri.scheme == "jdbc:teradata":  # its path is a list of options
            pairs, uri.path = (pair.partition("=") for pair in uri.path.strip("/").split(",") if pair), ""
            uri.options |= {name.strip().lower(): value for name, _, value in pairs}
        settings = uri.login() | {"driver": "oracle+oracledb" if uri.scheme == "oracle" else "teradatasql"}
        settings |= {name: value for name in cls.model_fields if (value := uri.take(name))}
        options, uri.options = uri.options, {}
        return settings | {"options": options}

    @property
    def described(self) -> str:
        return f"The database (Connection “{self.name}”)" if self.name else "The database"

    @property
    def address(self) -> str:
        return super().address if self.host and self.port else self.host or self.database

    def _session(self) -> Session:
        from connections.connectors.databases.any_dialect import AnyDialectSession

        return AnyDialectSession(self)
