"""OpenSSH, as an edge node with Beeline and SFTP. It lets in the sandbox's own user."""

import getpass
import subprocess

from hivehub.processes import LOOPBACK, Program
from hivehub.sandbox import downloads
from hivehub.sandbox.layout import Layout
from hivehub.sandbox.servers import Server, Waves


def waves(layout: Layout) -> Waves:
    folder, programs, port = layout.subfolder("ssh"), downloads.openssh(), layout.port("ssh")
    for key in (folder / "host_key", folder / "key"):
        if not key.exists():
            argv = [str(programs / "bin/ssh-keygen"), "-t", "ed25519", "-N", "", "-C", "", "-f", str(key)]
            Program("Making a key", argv, layout.log("ssh")).run()
    settings = {
        "ListenAddress": f"{LOOPBACK}:{port}",
        "HostKey": folder / "host_key",
        "AuthorizedKeysFile": folder / "key.pub",
        "AllowUsers": getpass.getuser(),
        "PermitRootLogin": "yes",
        "PermitOpen": f"{LOOPBACK}:* localhost:*",
        "PerSourcePenalties": "no",
        "StrictModes": "no",
        "PidFile": "none",
        "SetEnv": f"PATH={layout.subfolder('bin')}:/usr/bin:/bin HOME={layout.subfolder('ssh/home')}",
        "Subsystem": "sftp internal-sftp",
    }
    (conf := folder / "sshd_config").write_text("".join(f"{key} {value}\n" for key, value in settings.items()))
    (empty := layout.subfolder("ssh/empty")).chmod(0o755)
    argv = [str(programs / "bin/openssl"), "passwd", "-6", "-stdin"]
    hashed = subprocess.check_output(argv, input=layout.password, text=True).strip()
    env = {"LD_PRELOAD": str(downloads.shim("accounts")), "SANDBOX_PASSWORD_HASH": hashed, "SANDBOX_EMPTY": str(empty)}
    argv = [str(programs / "bin/sshd"), "-D", "-e", "-f", str(conf)]
    yield [Server.on(port, Program("SSH", argv, layout.log("ssh"), env))]


def addresses(layout: Layout) -> dict[str, str]:
    return {
        "ssh": f"ssh://{getpass.getuser()}:{layout.password}@{LOOPBACK}:{layout.port('ssh')}",
        "key": str(layout.subfolder("ssh") / "key"),
    }
