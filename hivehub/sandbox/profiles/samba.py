"""Samba, with a share to write and one only to read. It lets in the sandbox's own user."""

import getpass
import os
import shutil
import subprocess

from hivehub.home import short_folder
from hivehub.processes import LOOPBACK, Program, StartError
from hivehub.sandbox.layout import Layout
from hivehub.sandbox.servers import Server, Waves


def waves(layout: Layout) -> Waves:
    if not (smbd := shutil.which("smbd", path=f"{os.environ['PATH']}:/usr/sbin")):
        raise StartError("This part of the sandbox needs Samba. Install the system's samba package, then try again.")
    folder, share, port = layout.subfolder("samba"), layout.subfolder("samba/share"), layout.port("samba")
    settings = {
        "interfaces": LOOPBACK,
        "bind interfaces only": "yes",
        "smb ports": port,
        "server role": "standalone server",
        "disable netbios": "yes",
        "load printers": "no",
        "multicast dns register": "no",
        "passdb backend": f"tdbsam:{folder}/users.tdb",
        "log file": layout.log("samba"),
        # It holds sockets, whose paths must be short.
        "private dir": short_folder(folder),
        "ncalrpc dir": short_folder(folder) / "rpc",
        **{f"{name} directory": layout.subfolder(f"samba/{name}") for name in ("state", "cache", "lock", "pid")},
    }
    shares: dict[str, dict] = {"files": {"path": share, "read only": "no"}, "archive": {"path": share}}
    sections = {"global": settings} | shares
    (conf := folder / "smb.conf").write_text(
        "".join(f"[{name}]\n" + "".join(f"{k} = {v}\n" for k, v in keys.items()) for name, keys in sections.items())
    )
    add_user = ["pdbedit", f"--configfile={conf}", "--create", "--password-from-stdin", f"--user={getpass.getuser()}"]
    subprocess.run(add_user, input=f"{layout.password}\n" * 2, text=True, capture_output=True, check=True)
    argv = [smbd, "--foreground", "--no-process-group", "--debug-stdout", f"--configfile={conf}"]
    yield [Server.on(port, Program("Samba", argv, layout.log("samba")))]


def addresses(layout: Layout) -> dict[str, str]:
    return {
        "samba": f"smb://{getpass.getuser()}:{layout.password}@{LOOPBACK}:{layout.port('samba')}/files",
        "folder": str(layout.subfolder("samba/share")),
    }
