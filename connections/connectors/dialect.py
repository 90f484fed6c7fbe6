"""How a server's SQL is cut into statements, and how text is kept as text in it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from connections.connectors.errors import Problem

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|`[^`]*+`"""
_COMMENT_MARK = re.compile(r"/\*|\*/")


@dataclass(frozen=True)
class Dialect:
    line_comment: str
    # Escape a value for the inside of the given quote, and of a quoted name.
    escape_text: Callable[[str, str], str]
    escape_name: Callable[[str], str]
    name_marks: str = "``"
    # Patterns for every kind of quoted text, whole, and for how each begins.
    quoted: str = _QUOTED
    opening: str = "['\"`]"
    nests_comments: bool = False

    def tokens(self, script: str) -> list[str]:
        """Quoted text, comments and semicolons, each whole, and the code between them."""
        pattern = re.compile(
            rf"(?s){self.quoted}|(?:{self.line_comment})[^\n]*|(?P<open>/\*|{self.opening})"
            rf"|(?:(?!{self.opening})[^`;/#-])++|."
        )
        tokens, start = [], 0
        while match := pattern.match(script, start):
            end = self._end_of_comment(script, start) if match[0] == "/*" else 0 if match["open"] else match.end()
            if not end:
                line = script.count("\n", 0, start) + 1
                raise Problem(f"The {match[0]} on line {line} of the SQL is never closed. Close it.")
            tokens.append(script[start:end])
            start = end
        return tokens

    def _end_of_comment(self, script: str, start: int) -> int:
        if not self.nests_comments:
            return end + 2 if (end := script.find("*/", start + 2)) > 0 else 0
        depth = 0
        for mark in _COMMENT_MARK.finditer(script, start):
            if not (depth := depth + (1 if mark[0] == "/*" else -1)):
                return mark.end()
        return 0

    def is_quoted(self, token: str) -> bool:
        return bool(re.match(self.opening, token))

    def is_comment(self, token: str) -> bool:
        return bool(re.match(rf"{self.line_comment}|/\*", token))

    def statements(self, script: str) -> list[list[str]]:
        """Each statement as its tokens. A comment becomes a space; a hint stays."""
        found: list[list[str]] = [[]]
        for token in self.tokens(script):
            if token == ";":
                found.append([])
            else:
                is_dropped = self.is_comment(token) and not token.startswith(("/*+", "/*!"))
                found[-1].append(" " if is_dropped else token)
        return [tokens for tokens in found if "".join(tokens).strip()]

    def quote(self, name: str) -> str:
        return self.escape_name(name).join(self.name_marks)

    def split(self, script: str) -> list[str]:
        return ["".join(tokens).strip() for tokens in self.statements(script)]

    def statement_at(self, script: str, position: int) -> str:
        """The statement that holds the position, or else the last one before it."""
        start, end, chosen = 0, 0, ""
        for token in [*self.tokens(script), ";"]:
            end += len(token)
            if token == ";":
                text = script[start:end]
                if self.statements(text) and (
                    not chosen or end - len(text.lstrip()) < position + bool(text[0].isspace())
                ):
                    chosen = text
                start = end
        return chosen.strip()

    def one_statement(self, script: str) -> str:
        found = self.split(script)
        if len(found) != 1:
            raise Problem(f"The SQL holds {len(found)} statements. Give exactly one.")
        return found[0]
