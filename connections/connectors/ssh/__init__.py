from connections.connectors.ssh.connector import Ssh

CONNECTORS = [Ssh]
