"""MySQL 5.7."""

from hivehub.processes import LOOPBACK
from hivehub.sandbox import downloads, mysql
from hivehub.sandbox.layout import Layout
from hivehub.sandbox.servers import Waves


def waves(layout: Layout) -> Waves:
    yield [mysql.server(layout, "mysql57", downloads.conda_environment("mysql57", ["mysql=5.7"]), {})]


def addresses(layout: Layout) -> dict[str, str]:
    return {"mysql": f"mysql://root:{layout.password}@{LOOPBACK}:{layout.port('mysql57')}/"}
