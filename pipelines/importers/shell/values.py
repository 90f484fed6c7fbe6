"""Works out what a shell's words stand for. What only running something could tell becomes a hole."""

import re
from collections.abc import Callable, Mapping

from connections.connectors.errors import Problem
from pipelines.importers.shell import dates
from pipelines.importers.shell.holes import has_hole, hole, sole_expression
from pipelines.importers.shell.words import Part, Token

MOST_CHARACTERS = 10_000_000
_OPERATION = re.compile(r":?[-=?+]|\^\^|,,|")


class Values:
    def __init__(self, answers: Mapping[str, str], look_into: Callable[[list[Token]], None]) -> None:
        self._answers, self._look_into, self._spent = answers, look_into, 0
        self.variables: dict[str, list[str]] = {"?": ["0"], "CONDITIONS": ["$CONDITIONS"]}
        # Those of the function that is being called. None: the script's own.
        self.arguments: list[str] | None = None
        # By the name of each parameter that stands for something unknown, what that was.
        self.unknown: dict[str, str] = {}
        # Those for which the script has a way of doing without.
        self.optional: set[str] = set()

    def spend(self, characters: int) -> None:
        self._spent += characters
        if self._spent > MOST_CHARACTERS:
            raise Problem(
                f"With its variables, loops and options files written out, the script is over {MOST_CHARACTERS:,} "
                "characters long. Split it."
            )

    def ask(self, name: str, origin: str) -> str:
        name = re.sub(r"\W", "_", f"arg{name}" if not name[:1].isalpha() else name, flags=re.ASCII)[:90]
        self.unknown.setdefault(name, origin)
        return self._answers.get(name) or hole(f"params.{name}")

    def text(self, parts: list[Part], line: int, name: str = "") -> str:
        """With no splitting into words, as in an assignment to `name`."""
        return "".join(" ".join(self._part(part, line, name)) for part in parts)

    def words(self, tokens: list[Token]) -> list[str]:
        return [word for token in tokens for word in self._split(token)]

    def _split(self, token: Token) -> list[str]:
        if token.operator:
            return [token.operator]
        words: list[str] = []
        is_open = False
        for part in token.parts:
            pieces = self._part(part, token.line)
            if is_split := part.kind != "text" and not part.is_quoted:
                pieces = re.split(r"[ \t\n]+", " ".join(pieces))
            for index, piece in enumerate(pieces):
                is_open = is_open and not index
                if is_open:
                    words[-1] += piece
                elif piece or not is_split:
                    words.append(piece)
                    is_open = True
        return words

    def _part(self, part: Part, line: int, name: str = "") -> list[str]:
        if part.kind == "text":
            values = [part.text]
        else:
            values = self._variable(part, line) if part.kind == "variable" else [self._output(part, line, name)]
        self.spend(sum(map(len, values)) + 10 * len(values) + 10)
        return values

    def _output(self, part: Part, line: int, name: str) -> str:
        self.spend(sum(10 + 10 * len(token.parts) for token in part.tokens))
        is_date = part.tokens and part.tokens[0].bare.endswith("date") and all(token.parts for token in part.tokens)
        if is_date and (day := dates.translate(self.words(part.tokens[1:]))):
            return day
        self._look_into(part.tokens)
        return self.ask(name or f"line_{line}", f"What the command on line {line} printed")

    def _lookup(self, name: str) -> list[str] | None:
        if self.arguments is not None and re.fullmatch(r"[1-9]\d?|[@*#]", name):
            if name.isdigit():
                return self.arguments[int(name) - 1 : int(name)] or [""]
            return {"@": self.arguments, "*": [" ".join(self.arguments)], "#": [str(len(self.arguments))]}[name]
        name, _, index = name.removesuffix("]").partition("[")
        if (values := self.variables.get(name)) is None or not re.fullmatch(r"[@*]|\d{0,5}", index):
            return None
        if index in ("@", "*"):
            return values if index == "@" else [" ".join(values)]
        return values[int(index or 0) :][:1] or [""]

    def _variable(self, part: Part, line: int) -> list[str]:
        values, head = self._lookup(part.text), part.rest[0].text if part.rest else ""
        operation = found[0] if (found := _OPERATION.match(head)) else ""
        if part.rest and not operation:
            return [self.ask(f"{part.text}_line_{line}", f"What line {line} cut out of ${part.text}")]
        if values is None:
            values = [self.ask(part.text, f"${part.text}, which the script does not set")]
            if operation[-1:] in ("-", "=", "+") and has_hole(values[0]):
                values = self.do_without(values[0])
        if operation in ("^^", ",,"):
            if any(map(has_hole, values)):
                return [self.ask(f"{part.text}_line_{line}", f"${part.text} in the letter case of line {line}")]
            return [value.upper() if operation == "^^" else value.lower() for value in values]
        is_set = any(values) if operation.startswith(":") else bool(values)
        if operation[-1:] in ("", "?") or is_set != (operation[-1] == "+"):
            return values or [""] * bool(operation)
        other = head.removeprefix(operation) + self.text(part.rest[1:], line)
        if operation.endswith("="):
            self.variables[part.text] = [other]
        return [other]

    def is_unset(self, value: str) -> bool:
        """Whether it is a variable or an argument that nobody gave."""
        return self.unknown.get(self._name_in(value), "").endswith("does not set")

    def do_without(self, value: str) -> list[str]:
        self.optional.add(self._name_in(value))
        return []

    @staticmethod
    def _name_in(value: str) -> str:
        return sole_expression(value).removeprefix("params.")
