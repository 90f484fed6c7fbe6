"""The product's settings, in a fresh home that the commands and workers under test share."""

import os
import tempfile

for name in [name for name in os.environ if name.startswith("HIVEHUB_") and name != "HIVEHUB_CACHE"]:
    del os.environ[name]
for name in ("DATABASE_URL", "REDIS_URL"):
    os.environ.pop(name, None)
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
