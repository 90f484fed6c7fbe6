"""The SSH Connector: a tunnel for other Connections, and a machine to run commands on."""

import socket

from connections.connectors.base import Gateway
from connections.connectors.ssh.login import SshLogin
from connections.connectors.stages import Stages


class Ssh(SshLogin, Gateway):
    kind = "ssh"
    label = "SSH"
    summary = "A tunnel into a cluster, or an edge node for commands."
    icon = "shield"
    is_for_admins = True
    rank = 8
    schemes = ("ssh",)
    example_uri = "ssh://hadoop@master.example.com:22"

    def test(self, stages: Stages) -> None:
        from connections.connectors.ssh.sessions import sign_in

        sign_in(self, stages, may_pin=True).close()

    def open_stream(self, host: str, port: int, server: str) -> socket.socket:
        from connections.connectors.ssh.tunnels import open_stream

        return open_stream(self, host, port, server)
