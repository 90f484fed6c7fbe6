"""Says how a Connection's settings differ from what its port speaks."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from connections.connectors import network, sniffing
from connections.connectors.errors import Problem, Transient, Unanswered
from connections.connectors.hive.endpoints import Endpoint
from connections.connectors.hive.transports import Login, refusal
from connections.connectors.stages import Stages

_LOGINS = {"nosasl": "no login (NOSASL)", "plain": "a user and password", "kerberos": "Kerberos"}
_MECHANISMS = {"plain": "PLAIN", "kerberos": "GSSAPI"}


def check(login: Login, endpoint: Endpoint, stages: Stages) -> None:
    """Sends no name, password or ticket."""
    dial = partial(network.dial, login, endpoint.host, endpoint.port)
    dial(stages).close()
    stage = stages.begin("See what the port speaks")
    speech, server = sniffing.sniff(lambda: dial(Stages()), endpoint.tls != "off"), login.described
    if not speech.protocol:
        raise stranger(login, endpoint)
    is_http = speech.protocol == "http"
    stage.note = ("HTTP" if is_http else "binary Thrift") + " over TLS" * speech.is_tls
    if speech.protocol == ("thrift" if login.kind == "metastore" else "metastore"):
        raise other_server(login, endpoint)
    if is_http and login.kind == "metastore":
        raise Problem(f"{endpoint.address} speaks HTTP. Give the Metastore's binary Thrift port, usually 9083.")
    faults = []
    if speech.is_tls != (endpoint.tls != "off"):
        faults.append(
            "speaks TLS, and the Connection does not. Turn TLS on."
            if speech.is_tls
            else "does not speak TLS on this port. Turn it on there, or else off in the Connection."
        )
    if is_http != (endpoint.transport == "http"):
        faults.append(f"speaks {'HTTP' if is_http else 'binary Thrift'} on this port. Choose that transport.")
    if not is_http and (wanted := _login_wanted(speech, endpoint.auth)) != endpoint.auth:
        faults.append(f"expects {_LOGINS[wanted]}, not {_LOGINS[endpoint.auth]}. Choose that login.")
    if faults:
        raise Problem(f"{server} {' It also '.join(faults)}")


def _login_wanted(speech: sniffing.Speech, chosen: str) -> str:
    if speech.protocol != "sasl":
        return "nosasl"
    in_order = sorted(_MECHANISMS, key=lambda auth: auth != chosen)
    return next((auth for auth in in_order if speech.offers(_MECHANISMS[auth])), chosen)


@contextmanager
def explaining(login: Login, endpoint: Endpoint) -> Iterator[None]:
    """For signing in. A stranger's bytes can break Thrift's parser in any way, and are never shown."""
    try:
        yield
    except Exception as error:
        if isinstance(error, Problem) and not isinstance(error, Unanswered):
            raise
        raise _explain(error, login, endpoint) from None


def _explain(error: Exception, login: Login, endpoint: Endpoint) -> Problem:
    if str(error).startswith("Bad status: 3 ") and "Unsupported mechanism" not in str(error):
        return Problem(refusal(login, endpoint))
    if str(error).startswith("Invalid method name"):
        return other_server(login, endpoint)
    try:
        check(login, endpoint, Stages())
    except Problem as problem:
        return problem
    return Transient(f"{login.described} broke off while signing in. Check its log and its load, then try again.")


def other_server(login: Login, endpoint: Endpoint) -> Problem:
    if login.kind == "metastore":
        return Problem(f"{endpoint.address} is not a Metastore; it may be HiveServer2. Give its port, usually 9083.")
    return Problem(f"{endpoint.address} is a Hive Metastore, not HiveServer2. Give HiveServer2's port, usually 10000.")


def stranger(login: Login, endpoint: Endpoint) -> Transient:
    what, port = ("a Metastore", 9083) if login.kind == "metastore" else ("HiveServer2", 10000)
    return Transient(
        f"{endpoint.address} accepted the connection but did not answer as {what} does. Check the port, usually {port}."
    )
