"""The options of one Sqoop command."""

import re
from dataclasses import dataclass, field

from connections.connectors.errors import Problem

TOOLS = ("import", "import-all-tables", "export", "job", "eval")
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
        options.values[name], last = "on" if value is None else unquoted(value, '"'), f"--{name}"
    return options


def unquoted(word: str, quotes: str) -> str:
    return word[1:-1] if len(word) > 1 and word[0] == word[-1] and word[0] in quotes else word
