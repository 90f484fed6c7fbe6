"""Times whole Runs on the test sandbox. `python -m benchmarks transfers` runs one part."""

import os
import sys
from importlib import import_module

from hivehub.cli.output import announce, print_table
from hivehub.cli.startup import open_home
from hivehub.home import cache
from hivehub.sandbox.control import Sandbox

PARTS = (
    "transfers",
    "modes",
    "clusters",
    "distance",
    "outbound",
    "files",
    "databases",
    "steps",
    "pages",
    "scale",
    "upkeep",
    "idle",
)


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    open_home()
    from benchmarks import tables
    from hivehub import demo
    from tests.support.hub import Server

    sandbox = Sandbox(cache() / "test-sandbox")
    was_down = sandbox.up(announce)
    try:
        with announce("Making the tables"):
            tables.load(sandbox.layout)
        demo.add_connections(sandbox.layout, mail_port=25)
        with Server(sandbox.layout) as server:
            for name in sys.argv[1:] or PARTS:
                part = import_module(f"benchmarks.{name}")
                with announce(f"Timing {name}"):
                    rows = list(part.measure(server, sandbox.layout))
                print_table(part.HEADINGS, rows)
    finally:
        if was_down:
            sandbox.down()


main()
