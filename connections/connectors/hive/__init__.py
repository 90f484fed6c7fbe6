from connections.connectors.hive.cli import HiveCli
from connections.connectors.hive.metastore import Metastore
from connections.connectors.hive.server import HiveServer2

CONNECTORS = [HiveServer2, HiveCli, Metastore]
