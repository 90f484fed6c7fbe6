"""Turns what PyMySQL raises into a Problem, and decides which ones may pass by themselves."""

import ssl
from typing import TYPE_CHECKING

import pymysql
from pymysql.constants import CR, ER

from connections.connectors import tls
from connections.connectors.errors import Problem, Transient, Unanswered

if TYPE_CHECKING:
    from connections.connectors.mysql.connector import MySQL

QUERY_TIMEOUT = 3024
SECURE_TRANSPORT_REQUIRED = 3159
READ_ONLY_TRANSACTION = 1792

_CROWDED = (ER.CON_COUNT_ERROR, ER.TOO_MANY_USER_CONNECTIONS, ER.USER_LIMIT_REACHED)
_LOST = "The connection to {server} was lost. Check the server and the network, then try again."
_TRANSIENT = {
    CR.CR_SERVER_LOST: _LOST,
    CR.CR_SERVER_GONE_ERROR: _LOST,
    CR.CR_CONN_HOST_ERROR: _LOST,
    ER.SERVER_SHUTDOWN: _LOST,
    ER.LOCK_WAIT_TIMEOUT: "{server} kept the table locked for too long. Try again when its other work is done.",
    ER.TABLE_DEF_CHANGED: "The table was altered on {server} while it was being read. Try again.",
}
_NO_RIGHTS = "User “{user}” lacks a privilege on {server}. Check the name, and grant the one named below."
_TERMINAL = {
    ER.ACCESS_DENIED_ERROR: "{server} refused user “{user}”. Check the user, the password and any client certificate.",
    ER.DBACCESS_DENIED_ERROR: _NO_RIGHTS,
    ER.TABLEACCESS_DENIED_ERROR: _NO_RIGHTS,
    ER.COLUMNACCESS_DENIED_ERROR: _NO_RIGHTS,
    ER.HOST_NOT_PRIVILEGED: "{server} accepts no user from this machine. Create one for this machine's address.",
    ER.BAD_DB_ERROR: "{server} has no such database. Check its name.",
    ER.NO_DB_ERROR: "The SQL names no database. Write database.table, or give the Connection a default.",
    ER.NO_SUCH_TABLE: "{server} has no such table. Check its name and letter case.",
    ER.BAD_FIELD_ERROR: "{server} knows no such column. Correct the filter or query.",
    ER.PARSE_ERROR: "{server} could not parse the SQL. Correct it; it must be one statement.",
    ER.DUP_ENTRY: "{server} refused a row that repeats a unique key, named below. Correct the rows, or the key.",
    ER.UNKNOWN_TIME_ZONE: "{server} does not know the time zone. Give an offset such as +02:00.",
    ER.QUERY_INTERRUPTED: "Someone stopped the query on {server}. Try again.",
    QUERY_TIMEOUT: "{server} stopped the query at its max_execution_time. Remove the hint that sets it.",
    SECURE_TRANSPORT_REQUIRED: "{server} accepts only encrypted connections. Turn TLS on.",
    READ_ONLY_TRANSACTION: "The source SQL tries to write or lock, and a source is only read. Use a plain SELECT.",
    CR.CR_SSL_CONNECTION_ERROR: "{server} does not offer TLS. Turn it on there, or choose another TLS mode.",
}


class Crowded(Transient):
    """The server is there, but takes no more connections."""


def explain(error: pymysql.MySQLError, connector: MySQL) -> Problem:
    code, detail = error.args if len(error.args) == 2 else (0, str(error))
    names = {"server": connector.described, "user": connector.user}
    if code in _CROWDED:
        message = "{server} takes no more connections from user “{user}”. Raise its limit, or try again later."
        return Crowded(message.format(**names), detail)
    if code in _TRANSIENT or isinstance(error, pymysql.InterfaceError):
        message = _TRANSIENT.get(code, _LOST)
        return (Unanswered if message == _LOST else Transient)(message.format(**names), detail)
    fallback = "{server} refused the statement. Its reason follows."
    return Problem(_TERMINAL.get(code, fallback).format(**names), detail)


def explain_sign_in(error: Exception, connector: MySQL, has_tls: bool) -> Problem:
    """Whatever answers may not be MySQL, so its bytes are never repeated."""
    cause = getattr(error, "original_exception", None)
    if isinstance(cause, ssl.SSLCertVerificationError):
        return tls.untrusted(cause, connector.described)
    if isinstance(cause, ssl.SSLError):
        return Problem(
            f"TLS with {connector.described} failed. Check its TLS settings, and any client certificate.", cause.reason
        )
    lost = (CR.CR_SERVER_LOST, CR.CR_SERVER_GONE_ERROR, CR.CR_CONN_HOST_ERROR)
    if isinstance(error, pymysql.OperationalError) and error.args[0] not in lost:
        return explain(error, connector)
    if connector.tls_key and has_tls:
        return Problem(f"{connector.described} hung up on the client certificate. Use one that its ssl_ca has signed.")
    return Transient(
        f"{connector.address} accepted the connection but did not answer as MySQL does. "
        "Check that this is MySQL's port, and that the server is not overloaded."
    )
