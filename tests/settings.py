"""The product's settings, in a fresh home that the commands and workers under test share.

With TEST_POSTGRESQL=1 its database is a fresh one on the sandbox's PostgreSQL.
"""

import atexit
import os
import tempfile
from contextlib import ExitStack


def _on_postgresql():
    from hivehub.home import cache
    from hivehub.sandbox import profiles
    from hivehub.sandbox.control import Sandbox
    from tests.support.postgres import new_database

    atexit.register((cleanup := ExitStack()).close)
    box = Sandbox(cache() / "test-sandbox")
    if box.up():
        cleanup.callback(box.down)
    if box.add("postgres"):
        cleanup.callback(box.remove, "postgres")
    return cleanup.enter_context(new_database(profiles.named("postgres").addresses(box.layout)["postgres"]))


for name in [name for name in os.environ if name.startswith("HIVEHUB_") and name != "HIVEHUB_CACHE"]:
    del os.environ[name]
for name in ("DATABASE_URL", "REDIS_URL"):
    os.environ.pop(name, None)
if os.environ.pop("TEST_POSTGRESQL", ""):
    os.environ["DATABASE_URL"] = _on_postgresql()
# With a space, as on macOS.
HOME_FOLDER = tempfile.TemporaryDirectory(prefix="hivehub tests ")
os.environ["HIVEHUB_HOME"] = HOME_FOLDER.name
os.environ["HIVEHUB_PYTHON_FOLDER"] = os.path.join(os.path.dirname(__file__), "functions")  # noqa: PTH118, PTH120
# No test may ask a real metadata service for a role.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
# Playwright keeps an event loop running, which Django would take for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"

from hivehub.settings import *  # noqa: E402, F403

ALLOWED_HOSTS = ["testserver"]
