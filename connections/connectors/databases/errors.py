"""Turns what a driver raises into a Problem, and decides which ones may pass by themselves."""

import re
from typing import TYPE_CHECKING

from connections.connectors.errors import Problem, Transient, Unanswered

if TYPE_CHECKING:
    from connections.connectors.databases.connector import Database

_LOST = "The connection to {server} was lost. Check the server and the network, then try again."
# By SQLSTATE where the driver has one, and otherwise by the server's words.
_STATEMENTS: list[tuple[str, type[Problem], str]] = [
    (r"^(08|57P0|25P03)", Unanswered, _LOST),
    (
        r"^55[PV]03|Lock request time out",
        Transient,
        "{server} kept a lock for too long. Try again when its other work is done.",
    ),
    (r"^40|deadlock victim", Transient, "{server} gave the statement up for the sake of other work. Try again."),
    (
        r"^42501|permission was denied",
        Problem,
        "User “{user}” lacks a privilege on {server}. Grant the one named below.",
    ),
    (r"^42[PV]01|Invalid object name", Problem, "{server} has no such table. Check its name, schema and letter case."),
    (r"^42703|Invalid column name", Problem, "{server} knows no such column. Correct the filter or query."),
    (r"^42601|Incorrect syntax", Problem, "{server} could not parse the SQL. Correct it."),
    (r"^25006", Problem, "The SQL tries to write or lock where {server} is only read. Use a plain SELECT."),
    (r"^57014", Problem, "The query was stopped on {server}. Its reason follows."),
]
_SIGN_IN: list[tuple[str, type[Problem], str]] = [
    (r"Failed to load the driver", Problem, "The driver needs libltdl7, libkrb5-3 and libgssapi-krb5-2. Install them."),
    (
        r"too many|remaining connection slots|MaxClientSessions",
        Transient,
        "{server} takes no more connections from user “{user}”. Raise its limit, or try again later.",
    ),
    (r"starting up|shutting down|not yet accepting", Transient, "{server} is starting or stopping. Try again soon."),
    (
        r'database ".*" does not exist|Cannot open database',
        Problem,
        "{server} has no such database for user “{user}”. Check its name.",
    ),
    (
        r"authentication failed|no password|Login failed|Invalid username",
        Problem,
        "{server} refused user “{user}”. Check the user, the password and any client certificate.",
    ),
    (
        r"pg_hba",
        Problem,
        "{server} does not accept user “{user}” from this machine in this way. Check TLS, and its pg_hba.conf.",
    ),
    (r"certificate", Problem, "TLS with {server} failed over a certificate. Check the TLS settings."),
    (
        r"time(d )?out|link failure|closed the connection|unable to establish",
        Transient,
        "{server} did not answer. Check its port, and that it is not overloaded.",
    ),
]


def explain(error: BaseException, connector: Database, is_lost: bool) -> Problem:
    if is_lost or isinstance(error, OSError):
        return _problem(error, connector, [("", Unanswered, _LOST)], "")
    return _problem(error, connector, _STATEMENTS, "{server} refused the statement. Its reason follows.")


def explain_sign_in(error: BaseException, connector: Database) -> Problem:
    return _problem(error, connector, _SIGN_IN, "Could not sign in to {server}. The driver's reason follows.")


def _problem(
    error: BaseException, connector: Database, known: list[tuple[str, type[Problem], str]], other: str
) -> Problem:
    # SQLAlchemy's wrapper would add the statement, and a link.
    error = getattr(error, "orig", None) or error
    said = getattr(error, "sqlstate", None) if known is _STATEMENTS else None
    fitting = ((kind, text) for pattern, kind, text in known if re.search(pattern, said or str(error), re.IGNORECASE))
    kind, message = next(fitting, (Problem, other))
    return kind(message.format(server=connector.described, user=connector.user), str(error)[:2000])
