from connections.connectors.mysql.connector import MySQL

CONNECTORS = [MySQL]
