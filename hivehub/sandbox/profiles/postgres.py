"""PostgreSQL, as a source of transfers and as HiveHub's own database."""

import os
import shutil
import subprocess
from pathlib import Path

from hivehub.home import write_private
from hivehub.processes import LOOPBACK, Program
from hivehub.sandbox import downloads
from hivehub.sandbox.layout import Layout
from hivehub.sandbox.servers import Server, Waves

# Neither UTC nor the zone of another server, so that a shifted timestamp shows.
TIME_ZONE = "Asia/Kathmandu"


def waves(layout: Layout) -> Waves:
    yield [server(layout, layout.folder / "postgres", layout.port("postgres"))]


def server(layout: Layout, data: Path, port: int, **more: object) -> Server:
    programs, log = downloads.conda_environment("postgres", ["postgresql=18"]) / "bin", layout.log(data.name)
    # PostgreSQL refuses to run as root, so root takes another id in a namespace of its own.
    as_user = ["unshare", "--map-user=65534", "--map-group=65534"] if os.geteuid() == 0 else []
    if not data.exists():
        unfinished, password = data.with_name(f"{data.name}-new"), data.with_name(f"{data.name}-password")
        shutil.rmtree(unfinished, ignore_errors=True)
        write_private(password, layout.password)
        options = ["--username=postgres", f"--pwfile={password}", "--auth=scram-sha-256", "--locale=C.UTF-8"]
        initialize = [*as_user, str(programs / "initdb"), *options, "--no-sync", str(unfinished)]
        Program("Preparing PostgreSQL's data folder", initialize, log).run()
        unfinished.rename(data)
    settings = {
        "listen_addresses": LOOPBACK,
        "port": port,
        "unix_socket_directories": "",
        "timezone": TIME_ZONE,
        "max_connections": 300,
        "shared_buffers": "1GB",
    } | more
    argv = [*as_user, str(programs / "postgres"), "-D", str(data), *(f"--{k}={v}" for k, v in settings.items())]
    ask = [str(programs / "pg_isready"), "--quiet", f"--host={LOOPBACK}", f"--port={port}", "--username=postgres"]
    return Server(Program("PostgreSQL", argv, log), lambda: subprocess.call(ask) == 0)


def addresses(layout: Layout) -> dict[str, str]:
    return {"postgres": f"postgresql://postgres:{layout.password}@{LOOPBACK}:{layout.port('postgres')}/postgres"}
