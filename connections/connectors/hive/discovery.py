"""The HiveServer2 instances that are registered in ZooKeeper."""

import logging
import random
import re
import socket
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from kazoo.client import KazooClient
from kazoo.exceptions import KazooException, NoAuthError, NoNodeError
from kazoo.handlers.threading import KazooTimeoutError, SequentialThreadingHandler

from connections.connectors import network
from connections.connectors.base import HOST_PATTERN
from connections.connectors.errors import Problem, Transient
from connections.connectors.hive.endpoints import Endpoint
from connections.connectors.stages import Stages

if TYPE_CHECKING:
    from connections.connectors.hive.login import HiveLogin

logging.getLogger("kazoo").setLevel(logging.CRITICAL)


class _Dialled(SequentialThreadingHandler):
    """Gives kazoo a connection that is open already, and may run through a tunnel."""

    def __init__(self, connection: socket.socket) -> None:
        super().__init__()
        self._connection = connection

    def create_connection(self, *arguments: Any, **options: Any) -> socket.socket:
        return self._connection


def registered(login: HiveLogin, stages: Stages) -> list[Endpoint]:
    """In a random order, which spreads the load."""
    entries = network.first_answer(network.hosts_in(login.zookeeper), lambda host: _read(login, *host, stages), stages)
    if not (found := [endpoint for entry in entries if (endpoint := endpoint_of(login, *entry))]):
        raise Transient(f"No HiveServer2 is registered under /{login.zookeeper_namespace} in ZooKeeper. Start one.")
    stages.done[-1].note = ", ".join(endpoint.address for endpoint in found)
    return random.sample(found, len(found))


def _read(login: HiveLogin, host: str, port: int, stages: Stages) -> list[tuple[str, str]]:
    root, seconds = f"/{login.zookeeper_namespace}", network.CONNECT_SECONDS
    with network.dial(login, host, port, stages, "ZooKeeper") as connection:
        stages.begin("Ask ZooKeeper")
        once = {"max_tries": 1}
        client = KazooClient(f"127.0.0.1:{port}", handler=_Dialled(connection), connection_retry=once, read_only=True)
        try:
            client.start(seconds)
            names = [name for name in client.get_children_async(root).get(timeout=seconds) if "serverUri=" in name]
            entries = []
            for name, answer in [(name, client.get_async(f"{root}/{name}")) for name in names]:
                with suppress(NoNodeError):  # it has just left
                    entries.append((name, (answer.get(timeout=seconds)[0] or b"").decode(errors="replace")))
            return entries
        except NoNodeError:
            raise Problem(f"ZooKeeper has no {root}. Give the value of hive.server2.zookeeper.namespace.") from None
        except NoAuthError:
            raise Problem(f"ZooKeeper does not let everyone read {root}. Allow that, or give Hive's host.") from None
        except KazooException, KazooTimeoutError:
            where = network.address(host, port)
            raise Transient(f"{where} did not answer as ZooKeeper does. Check the port, usually 2181.") from None
        finally:
            client.stop()
            client.close()


def endpoint_of(login: HiveLogin, name: str, content: str) -> Endpoint | None:
    """ZooKeeper may turn TLS on, or name the login where no password is given, but never weakens what was chosen."""
    if not (found := re.search(rf"serverUri=({HOST_PATTERN}):(?P<port>\d{{1,5}})(;|$)", name)):
        return None
    told = {
        key.removeprefix("hive.server2."): value for key, _, value in (p.partition("=") for p in content.split(";"))
    }
    own = replace(login.endpoint, host=found[1], port=int(found["port"]))
    auth, mode = (told.get(key, "").lower() for key in ("authentication", "transport.mode"))
    # A server that speaks both transports has a port for each.
    transport = mode if mode in ("binary", "http") else own.transport
    port = told.get("thrift.http.port" if transport == "http" else "thrift.port", "")
    # Newer servers may list several logins.
    auth = "kerberos" if "kerberos" in auth else auth
    # These end up in a JDBC URL.
    path, principal = (
        value if re.fullmatch(r"[\w./@-]+", value := told.get(key, "")) else ""
        for key in ("thrift.http.path", "authentication.kerberos.principal")
    )
    return replace(
        own,
        auth=auth if auth in ("kerberos", "nosasl") and own.auth == "plain" and not login.password else own.auth,
        principal=login.principal or principal or own.principal,
        tls="verify" if own.tls == "off" and told.get("use.SSL") == "true" else own.tls,
        transport=transport,
        port=int(port) if mode == "all" and port.isdecimal() else own.port,
        http_path=path.strip("/") or own.http_path,
    )
