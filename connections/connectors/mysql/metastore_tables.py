"""Reads Hive's partitions from the database in which its Metastore keeps them."""

from connections.connectors.catalog import Column
from connections.connectors.hive.quoting import TableName
from connections.connectors.mysql.quoting import quote
from connections.connectors.mysql.session import Session
from connections.connectors.partitions import Partitions, parse_name


def list_partitions(session: Session, database: str, name: TableName) -> Partitions | None:
    session.execute(f"USE {quote(database)}")
    found = session.execute(
        "SELECT TBL_ID FROM TBLS JOIN DBS USING (DB_ID) WHERE DBS.NAME = %s AND TBL_NAME = %s",
        [name.database, name.table],
    )
    if not found:
        return None
    keys = session.execute(
        "SELECT PKEY_NAME, PKEY_TYPE FROM PARTITION_KEYS WHERE TBL_ID = %s ORDER BY INTEGER_IDX", found[0]
    )
    names = session.execute("SELECT PART_NAME FROM PARTITIONS WHERE TBL_ID = %s ORDER BY PART_NAME", found[0])
    return Partitions(str(name), [Column(*key) for key in keys], [parse_name(row[0]) for row in names])
