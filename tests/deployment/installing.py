"""HiveHub as users install it: in a virtual environment of its own, far from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
UV = [Path(sys.executable).with_name("uv"), "--system-certs"]
# So that nothing is found in the checkout by accident.
OUTSIDE = {"PYTHONPATH": "", "DJANGO_SETTINGS_MODULE": "hivehub.settings"}


def run(*argv, cwd, env=None):
    result = subprocess.run(argv, cwd=cwd, env=os.environ | OUTSIDE | (env or {}), capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def from_wheel(folder):
    """Returns the folder of its programs."""
    # By way of the source archive, as a release is built.
    run(*UV, "build", "--python", sys.executable, "--out-dir", folder, ROOT, cwd=folder)
    run(*UV, "venv", "--python", sys.executable, "venv", cwd=folder)
    [wheel] = folder.glob("*.whl")
    run(*UV, "pip", "install", "--python", "venv", "--constraints", ROOT / "requirements.lock", wheel, cwd=folder)
    return folder / "venv/bin"


def from_git(folder):
    """With plain pip, and the newest libraries that the project allows."""
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0")[:-1]:
        if (ROOT / name).exists():
            (folder / "origin" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / "origin" / name)
    git = ("git", "-c", "user.name=Test", "-c", "user.email=test@example.com")
    for arguments in (["init"], ["add", "."], ["commit", "-m", "All"]):
        run(*git, *arguments, cwd=folder / "origin")
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    run(folder / "venv/bin/pip", "install", f"git+{(folder / 'origin').as_uri()}", cwd=folder)
    shutil.rmtree(folder / "origin")
    return folder / "venv/bin"
