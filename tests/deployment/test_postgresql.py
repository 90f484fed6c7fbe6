"""Django has one database in a process, so the tests on PostgreSQL run in another."""

import os
import subprocess
import sys

from tests.deployment.installing import ROOT


def test_the_engine_and_several_machines_on_postgresql(cluster, request):
    cluster("postgres")
    more = ["--matrix", "tests/transfers", "tests/steps", "tests/web"] if request.config.getoption("--matrix") else []
    argv = [sys.executable, "-m", "pytest", "-v", "-p", "no:cacheprovider", "tests/postgresql", "tests/engine", *more]
    result = subprocess.run(argv, cwd=ROOT, env=os.environ | {"TEST_POSTGRESQL": "1"}, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "tests/postgresql/test_machines.py::" in result.stdout
