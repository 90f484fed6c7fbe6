"""One sandbox's folder, ports and password."""

import json
import random
import re
import secrets
from contextlib import suppress
from pathlib import Path

from hivehub.home import keep, short_folder, write_private
from hivehub.processes import LOOPBACK, is_free

# Below the ports that the kernel lends to clients, so that none is taken while its server starts.
PORTS = range(20_000, 32_000)


class Layout:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder, self._file = folder, folder / "sandbox.json"
        self.password: str = keep(self._file, lambda: {"password": secrets.token_hex(12), "ports": {}})["password"]

    def port(self, name: str) -> int:
        """Chosen when it is first asked for."""
        if name not in (ports := self._ports()):
            candidates = random.sample(PORTS, len(PORTS))
            ports[name] = next(port for port in candidates if port not in ports.values() and is_free(port))
            self._save(ports)
        return ports[name]

    def leave_taken_ports(self) -> None:
        self._save({name: port for name, port in self._ports().items() if is_free(port)})

    def _ports(self) -> dict[str, int]:
        return json.loads(self._file.read_text())["ports"]

    def _save(self, ports: dict[str, int]) -> None:
        write_private(self._file, json.dumps({"password": self.password, "ports": ports}))

    @property
    def plain_folder(self) -> Path:
        """Hive refuses some paths with a space, and finds no rows in an ACID table under a folder such as .local."""
        if re.fullmatch(r"(/[A-Za-z0-9][A-Za-z0-9_.-]*)+", str(self.folder)):
            return self.folder
        link = short_folder(self.folder) / "sandbox"
        with suppress(FileExistsError):
            link.symlink_to(self.folder)
        return link

    def subfolder(self, name: str | Path) -> Path:
        path = self.plain_folder / name
        path.mkdir(parents=True, exist_ok=True)
        return path

    def log(self, name: str) -> Path:
        return self.subfolder("logs") / f"{name}.log"

    def addresses(self) -> dict[str, str]:
        """How to reach each server with full rights."""
        hive = f"hive@{LOOPBACK}:{self.port('hiveserver2')}/default"
        return {
            "mysql": f"mysql://root:{self.password}@{LOOPBACK}:{self.port('mysql')}/?ssl_mode=DISABLED",
            "hiveserver2": f"hiveserver2://{hive}",
            "hive_cli": f"hive-cli://{hive}?use_beeline=true",
            "metastore": f"hive-metastore://{LOOPBACK}:{self.port('metastore')}",
            "storage": str(self.subfolder("storage")),
        }
