"""The files that `apply` is given, and the repository that they are in."""

import re
import socket
import subprocess
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import click

from connections.connectors.errors import Problem

STDIN = Path("-")
NO_FILE = "(stdin)"


def _files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix.lower() in (".yaml", ".yml") and path.is_file())


@dataclass
class Checkout:
    paths: list[Path]
    repository: str
    root: Path

    @classmethod
    def of(cls, given: list[Path], repository: str) -> Checkout:
        paths = [path for one in given for path in (_files_in(one) if one.is_dir() else [one])]
        if not paths:
            raise Problem("There is no .yaml file in that folder. Name the files.")
        roots = {_git_root(folder) for folder in {path.parent for path in paths if _is_stored(path)}}
        if len(roots) > 1:
            raise Problem("Those files are not all in one repository. Apply each repository's by themselves.")
        root = next(iter(roots), None)
        if repository := repository.strip() or (_origin(root) if root else ""):
            return cls(paths, repository, root or Path.cwd())
        return cls(paths, f"file://{socket.gethostname()}" if roots else "", Path("/"))

    def _within(self, path: Path) -> str:
        if not _is_stored(path):
            return NO_FILE
        return (path.parent.resolve() / path.name).relative_to(self.root, walk_up=True).as_posix()

    def files(self) -> list[dict[str, Any]]:
        from pipelines import yaml_files

        files = []
        for path in self.paths:
            with click.open_file(str(path), "rb") as file:
                content = file.read(yaml_files.LARGEST_FILE + 1)
            text = yaml_files.decoded(content, str(path))
            documents = yaml_files.read(text, str(path), path.parent) if "sql_file" in text else []
            scripts = {name: script for document in documents for name, script in document.scripts.items()}
            files.append({"path": self._within(path), "name": str(path), "text": text, "scripts": scripts})
        return files

    def prunable(self, recorded: set[str]) -> list[str]:
        """Of the files that Pipelines came from: those given now, and those gone from a folder that is given whole."""
        given = set(map(self._within, self.paths))
        whole = {
            PurePosixPath(folder.resolve().relative_to(self.root, walk_up=True))
            for folder in {path.parent for path in self.paths if _is_stored(path)}
            if given.issuperset(map(self._within, _files_in(folder)))
        }
        return sorted(
            file for file in recorded if file in given or (file != NO_FILE and PurePosixPath(file).parent in whole)
        )


def _is_stored(path: Path) -> bool:
    return path != STDIN and path.is_file()


def _git_root(folder: Path) -> Path | None:
    folder = folder.resolve()
    return next((root for root in (folder, *folder.parents) if (root / ".git").exists()), None)


def _origin(root: Path) -> str:
    remedy = f"Git cannot tell which repository {root} is. Name it with --repository."
    try:
        git = subprocess.run(["git", "-C", root, "remote", "get-url", "origin"], capture_output=True, text=True)
    except OSError as error:
        raise Problem(remedy, error) from None
    if git.returncode not in (0, 2):  # 2: there is no such remote
        raise Problem(remedy, git.stderr)
    return repository_name(git.stdout)


def repository_name(url: str) -> str:
    """The same however it was cloned, and without the login that CI puts into the URL."""
    url = url.strip().lower()
    if "://" in url:
        url = re.sub(r"^[^/]*//(.*@)?([^/]*?)(:\d+)?(?=/)", r"\2", url)
    else:
        url = re.sub(r"^([^/]*@)?([^/:]+):/?", r"\2/", url)
    return url.rstrip("/").removesuffix(".git")
