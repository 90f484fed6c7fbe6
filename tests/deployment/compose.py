"""Runs the services of docker-compose.yml without containers: the same commands and environment, on this machine.

Only places differ. A volume is a temporary folder, and a service's address is a port on loopback.
"""

import json
import os
import re
import shutil
import subprocess
from contextlib import ExitStack

from hivehub import processes
from hivehub.processes import LOOPBACK
from hivehub.sandbox import downloads
from tests.deployment.installing import ROOT, run
from tests.support.waiting import until

DOCKERFILE = (ROOT / "Dockerfile").read_text().replace("\\\n", "")


def configuration(folder, settings=""):
    """As `docker compose config` checks and resolves it, with those lines in .env."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text(settings)
    compose = downloads.conda_environment("compose", ["docker-compose>=5"]) / "bin/docker-compose"
    return json.loads(run(compose, "--profile", "hive", "config", "--format", "json", cwd=folder).replace("$$", "$"))


class Stack(ExitStack):
    def __init__(self, folder, settings, programs, ports):
        """`programs` are the folders of what the images hold, HiveHub's first. `ports` maps theirs to ours."""
        super().__init__()
        self.folder, self.services, self.running = folder, configuration(folder, settings)["services"], {}
        self._path = os.pathsep.join(map(str, [*programs, os.defpath]))
        self._places = {"0.0.0.0": LOOPBACK, "/opt/hivehub/bin": str(programs[0])}
        for port, own in ports.items():
            self._places |= {str(port): str(own), **{f"{name}:{port}": f"{LOOPBACK}:{own}" for name in self.services}}
        for volume in (volume for service in self.services.values() for volume in service["volumes"]):
            (folder / volume["source"]).mkdir(exist_ok=True)
            self._places[volume["target"]] = str(folder / volume["source"])

    def here(self, text):
        places = "|".join(map(re.escape, sorted(self._places, key=len, reverse=True)))
        return re.sub(rf"(?<!\w)({places})(?!\w)", lambda place: self._places[place[0]], text)

    def _command(self, name, argv):
        service = self.services[name]
        image = re.search(r"(?m)^ENV (.*)", DOCKERFILE)[1].split() if "build" in service else []
        variables = [f"PATH={self._path}", *image, *map("=".join, service.get("environment", {}).items())]
        # Nothing else of this process's environment goes along.
        return ["env", "-i", *(self.here(word).replace("$PATH", self._path) for word in (*variables, *argv))]

    def exec(self, name, *argv):
        return subprocess.run(self._command(name, argv), cwd=self.folder, capture_output=True, text=True)

    def run(self, name):
        result = self.exec(name, *self.services[name]["command"])
        assert result.returncode == 0, result.stderr

    def log(self, name):
        return self.folder / f"{name}.log"

    def is_healthy(self, name):
        kind, *argv = self.services[name]["healthcheck"]["test"]
        return self.exec(name, *(["sh", "-c"] if kind == "CMD-SHELL" else []), *argv).returncode == 0

    def up(self, *names):
        for name in names:
            command = self._command(name, self.services[name]["command"])
            self.running[name] = processes.Program(name, command, self.log(name)).start()
            self.callback(processes.stop, [self.running[name]])

        def is_up(name):
            for other, process in self.running.items():
                assert processes.is_alive(process), self.log(other).read_text()
            return self.is_healthy(name)

        for name in names:
            until(lambda name=name: is_up(name), 180)
