"""One sandbox's folder, ports and password."""

import json
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hivehub.home import keep, short_folder, write_private
from hivehub.processes import LOOPBACK, free_port, is_free

PORT_NAMES = ("mysql", "metastore", "hiveserver2", "yarn")


@dataclass
class Layout:
    folder: Path
    password: str
    ports: dict[str, int]

    @classmethod
    def load(cls, folder: Path) -> Layout:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        saved = keep(
            folder / "sandbox.json",
            lambda: {"password": secrets.token_hex(12), "ports": {name: free_port() for name in PORT_NAMES}},
        )
        return cls(folder, saved["password"], saved["ports"])

    def leave_taken_ports(self) -> None:
        self.ports = {name: port if is_free(port) else free_port() for name, port in self.ports.items()}
        write_private(self.folder / "sandbox.json", json.dumps({"password": self.password, "ports": self.ports}))

    @property
    def plain_folder(self) -> Path:
        """Hive refuses some paths with a space, and finds no rows in an ACID table under a folder such as .local."""
        if re.fullmatch(r"(/[A-Za-z0-9][A-Za-z0-9_.-]*)+", str(self.folder)):
            return self.folder
        link = short_folder(self.folder) / "sandbox"
        with suppress(FileExistsError):
            link.symlink_to(self.folder)
        return link

    def subfolder(self, name: str) -> Path:
        path = self.plain_folder / name
        path.mkdir(parents=True, exist_ok=True)
        return path

    def log(self, name: str) -> Path:
        return self.subfolder("logs") / f"{name}.log"

    def addresses(self) -> dict[str, str]:
        """How to reach each server with full rights."""
        hive = f"hive@{LOOPBACK}:{self.ports['hiveserver2']}/default"
        return {
            "mysql": f"mysql://root:{self.password}@{LOOPBACK}:{self.ports['mysql']}/?ssl_mode=DISABLED",
            "hiveserver2": f"hiveserver2://{hive}",
            "hive_cli": f"hive-cli://{hive}?use_beeline=true",
            "metastore": f"hive-metastore://{LOOPBACK}:{self.ports['metastore']}",
            "storage": str(self.subfolder("storage")),
        }
