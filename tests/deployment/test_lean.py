"""An idle server stays small because the large libraries load only when they are used."""

import sys

from tests.deployment.installing import ROOT, run

ON_DEMAND = {"authlib", "botocore", "kazoo", "ldap", "pandas", "paramiko", "psycopg", "pymetastore", "rattler"}
ON_DEMAND |= {"requests", "smbprotocol", "sqlalchemy", "sqlglot"}
LOAD = """
from hivehub.cli.startup import open_home
open_home()
import sys
from hivehub import parts, services
parts.load(*parts.FOR_WEB, *parts.FOR_WORKERS)
print(*sys.modules)
"""


def test_no_driver_is_loaded_before_it_is_needed(tmp_path):
    loaded = run(sys.executable, "-c", LOAD, cwd=ROOT, env={"HIVEHUB_HOME": str(tmp_path)}).split()
    assert "pyarrow" in loaded
    assert ON_DEMAND & set(loaded) == set()
