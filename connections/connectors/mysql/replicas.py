"""Tells whether a server's rows are current."""

import pymysql
from pymysql.constants import ER

from connections.connectors.errors import Behind, Problem
from connections.connectors.mysql.session import Session


def check_freshness(session: Session) -> None:
    connector = session.connector
    for channel in _channels(session) if connector.max_lag_seconds else []:
        lag = channel.get("Seconds_Behind_Source", channel.get("Seconds_Behind_Master"))
        # A replica that has lost its source reports no lag, since it has applied all that it received.
        if lag is None or channel.get("Replica_IO_Running", channel.get("Slave_IO_Running")) != "Yes":
            raise Behind(f"{connector.described} is a replica that has stopped. Start its replication again.")
        if lag > connector.max_lag_seconds:
            raise Behind(
                f"{connector.described} is a replica {lag:,} s behind, and {connector.max_lag_seconds:,} s is the "
                "most allowed. Let it catch up, or raise “max_lag_seconds” on the Connection."
            )


def _channels(session: Session) -> list[dict]:
    with session.explaining(), session.driver.cursor(pymysql.cursors.DictCursor) as cursor:
        for statement in ("SHOW REPLICA STATUS", "SHOW SLAVE STATUS"):
            try:
                cursor.execute(statement)
                return list(cursor.fetchall())
            except pymysql.MySQLError as error:
                if error.args[0] == ER.SPECIFIC_ACCESS_DENIED_ERROR:
                    break
                if error.args[0] != ER.PARSE_ERROR:  # the first is unknown before 8.0.22
                    raise
    if session.execute("SELECT @@read_only") == [(1,)]:
        raise Problem(
            f"{session.connector.described} is read-only, as a replica is, and user “{session.connector.user}” may not "
            "see whether it is up to date. Grant REPLICATION CLIENT, or set “max_lag_seconds” to 0 on the Connection."
        )
    return []
