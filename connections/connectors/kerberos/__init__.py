from connections.connectors.kerberos.connector import Kerberos

CONNECTORS = [Kerberos]
