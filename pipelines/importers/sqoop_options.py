"""Sqoop's command line: which commands are Sqoop's, their options files, and their options."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from connections.connectors.errors import Problem
from pipelines.importers import texts
from pipelines.importers.holes import has_hole

# Given a path that a script names, its content, or None if it is not to be had.
type ReadFile = Callable[[str], bytes | str | None]

TOOLS = ("import", "import-all-tables", "export", "job", "eval")
_WRAPPERS = ("nohup", "time", "sudo", "env", "exec", "nice", "timeout", "command", "flock", "sh", "bash", "$", "%")
_PROGRAM = re.compile(r"(?is)(?:.*/|\0\w*\0)?sqoop(?:\.sh|\.cmd|-([a-z-]+))?")
_SHORT = {"m": "num-mappers", "e": "query", "z": "compress"}
_SWITCH = re.compile(
    "P|append|as-[a-z]+file|autoreset-to-one-mapper|batch|clear-staging-table|compress|create-h[a-z]+-table"
    "|delete-(target|compile)-dir|direct|drop-and-create-hcatalog-table|hcatalog-external-table|help"
    "|hive-(import|overwrite|drop-import-delims)|list|mysql-delimiters|relaxed-isolation|skip-dist-cache"
    "|throw-on-error|validate|verbose|hbase-(bulkload|create-table)|accumulo-create-table"
)
_OPTION = re.compile(r"(?s)--?([A-Za-z][A-Za-z0-9-]{0,60})(?:=(.*))?")


@dataclass
class Options:
    """Each is removed as it is understood, so what remains is what did not carry over."""

    values: dict[str, str] = field(default_factory=dict, repr=False)
    # What follows a lone --.
    rest: list[str] = field(default_factory=list, repr=False)

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def take(self, *names: str) -> str:
        found = [self.values.pop(name) for name in names if name in self.values]
        return found[0] if found else ""

    def take_list(self, name: str) -> list[str]:
        return [item.strip() for item in self.take(name).split(",") if item.strip()]


def among(files: Mapping[str, bytes | str]) -> ReadFile:
    """Finds files that came along with the script by their names, whatever folder it puts them in."""
    return lambda path: files.get(PurePosixPath(path).name)


def sqoop_arguments(words: list[str]) -> list[str] | None:
    """The tool and its arguments, if the command is Sqoop's."""
    if not words:
        return None
    if words[0] in TOOLS[:2] or (has_hole(words[0]) and words[1:2] and words[1] in TOOLS):
        return words[words[0] not in TOOLS :]
    reach = 8 if PurePosixPath(words[0]).name in _WRAPPERS else 1
    for at, word in enumerate(words[:reach]):
        # In `sudo -u sqoop sqoop import`, the first is a user.
        if (program := _PROGRAM.fullmatch(word)) and not (at and words[at - 1] == "-u"):
            return [*filter(None, [program[1]]), *words[at + 1 :]]
    return None


def is_options_file(text: str) -> bool:
    first = next((line for line in map(str.strip, text.split("\n")) if line and not line.startswith("#")), "")
    return first in TOOLS or bool(re.fullmatch(r"-[\w.=-]+", first))


def read_options_file(text: str) -> Iterator[str]:
    """As Sqoop reads it: a word to a line, and no variables."""
    pending: list[str] = []
    for line in (line for line in map(str.strip, text.split("\n")) if line and not line.startswith("#")):
        pending.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            word, pending = "".join(pending), []
            # Sqoop would refuse an option and its value on one line, but the meaning is plain.
            option = re.fullmatch(r"(--?[A-Za-z][A-Za-z-]*)\s+(.+)", word)
            yield from (_unquoted(one, "'\"") for one in (option.groups() if option else [word]))
    if pending:
        raise Problem("The options file ends in a backslash. Remove it, or give the rest.")


def _unquoted(word: str, quotes: str) -> str:
    return word[1:-1] if len(word) > 1 and word[0] == word[-1] and word[0] in quotes else word


def with_options_files(words: list[str], read_file: ReadFile, spend: Callable[[int], None]) -> list[str]:
    """As in Sqoop, one options file cannot name another."""
    expanded: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if word != "--options-file":
            expanded.append(word)
            continue
        path = next(remaining, "")
        if (content := read_file(path)) is None:
            name = re.sub(r"\0\w*\0", "…", PurePosixPath(path).name)[:100]
            raise Problem(f"It needs the options file “{name}”. Upload it too, or put it beside the script.")
        spend(len(content) + 20 * len(content.splitlines()))
        inner = list(read_options_file(texts.decode(content)))
        if "--options-file" in inner:
            raise Problem("Its options file names another, which Sqoop does not allow either. Join the two.")
        expanded += inner
    return expanded


def parse(words: list[str]) -> Options:
    options, at, last = Options(), 0, "the tool's name"
    while at < len(words):
        word, at = words[at], at + 1
        if word == "--":
            options.rest = words[at:]
            break
        if word.startswith("-D"):
            setting, at = (word[2:], at) if word[2:] else ("".join(words[at : at + 1]), at + 1)
            key, _, value = setting.partition("=")
            options.values[f"D {key.strip()[:100]}"] = value
            continue
        # The word itself is never repeated, since it may be part of a password.
        if not (option := _OPTION.fullmatch(re.sub(r"^-m(?=\d+$)", "-m=", word))):
            if word[:1] in ("\u2013", "\u2014"):
                raise Problem(f"The option after {last} starts with a long dash, as editors write it. Type -- there.")
            raise Problem(f"A word after {last} is no option. Put a value with spaces in straight quotes.")
        name, value = _SHORT.get(option[1], option[1]), option[2]
        if value is None and not _SWITCH.fullmatch(name):
            # As the shell leaves it when the variable that follows is empty.
            if at == len(words) or (re.fullmatch(r"--[a-z][a-z-]+|-m", words[at]) and name != "password"):
                raise Problem(f"--{name} has no value, or is misspelt. Correct it.")
            value, at = words[at], at + 1
        # Sqoop reads the first of two, and drops a pair of double quotes that the shell has left.
        if name in options and options.values[name] != (value or "on"):
            name = f"{name} (again)"
        options.values[name], last = "on" if value is None else _unquoted(value, '"'), f"--{name}"
    return options
