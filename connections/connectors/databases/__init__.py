from connections.connectors.databases.kinds import AnyDatabase, PostgreSQL, SqlServer, Vertica

CONNECTORS = [PostgreSQL, SqlServer, Vertica, AnyDatabase]
