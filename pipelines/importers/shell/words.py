"""Cuts a shell script into words and operators, as bash does. Nothing is expanded here, and nothing is ever run."""

import re
from bisect import bisect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from connections.connectors.errors import Problem
from pipelines.importers.texts import DEEPEST

MOST_PIECES = 200_000
# Spaces after the backslash are a slip of pasting, and so is a no-break space.
_CONTINUATION = r"\\[ \t\xa0]*(?:\n|\Z)"
_GAP = re.compile(rf"(?:[ \t\xa0]+|{_CONTINUATION}|#[^\n]*)*+")
_OPERATOR = re.compile(r"\d{0,2}(?:<<<|<<-?|>>|>&|<&|>\||[<>])|&>>?|;;|&&|\|\||[;&|()\n]")
_ENDS_A_WORD = " \t\xa0\n;&|()<>"
_BARE = re.compile(r"""[^ \t\xa0\n;&|()<>\\'"`$}]+|.""", re.DOTALL)
_IN_QUOTES = re.compile(r'[^\\"`$}]+|.', re.DOTALL)
_URL = re.compile(r"([\w-]{1,100}=)?jdbc:")
_URL_OPTION = re.compile(r"[&;](?=[A-Za-z][\w.]*=)")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*|[0-9@*#?$!-]")
_BRACED_NAME = re.compile(r"[#!]?(?:[A-Za-z0-9_]+(?:\[[^\]\n]{0,100}\])?|[@*?$])|#")
_C_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}


@dataclass
class Part:
    kind: Literal["text", "variable", "command"]
    # The text itself, or the variable's name.
    text: str
    is_quoted: bool
    # What follows the name in ${name:-default}.
    rest: list[Part] = field(default_factory=list)
    tokens: list[Token] = field(default_factory=list)


@dataclass
class Token:
    line: int
    operator: str = ""
    parts: list[Part] = field(default_factory=list)
    # An operator with a word right before and after it.
    is_wedged: bool = False

    @property
    def bare(self) -> str:
        """The operator, or the word if it has no quotes or expansions."""
        is_bare = len(self.parts) == 1 and self.parts[0].kind == "text" and not self.parts[0].is_quoted
        return self.parts[0].text if is_bare else self.operator


class Lexer:
    def __init__(self, text: str, line: int = 1, depth: int = 0) -> None:
        self._text, self._at, self._first_line, self._depth, self._pieces = text, 0, line, depth, 0
        self._breaks = [found.end() for found in re.finditer("\n", text)]

    @property
    def _line(self) -> int:
        return self._first_line + bisect(self._breaks, self._at)

    def _take(self, pattern: re.Pattern[str] | str) -> re.Match[str] | None:
        if found := (re.compile(pattern) if isinstance(pattern, str) else pattern).match(self._text, self._at):
            self._at = found.end()
        return found

    def _count(self) -> None:
        self._pieces += 1
        if self._pieces > MOST_PIECES:
            raise Problem(f"The script has over {MOST_PIECES:,} words, quotes and variables. Split it.")

    @contextmanager
    def _inside(self, opening: str, closing: str) -> Iterator[None]:
        line, self._depth = self._line, self._depth + 1
        if self._depth > DEEPEST:
            raise Problem(f"Line {line} is nested more than {DEEPEST} levels deep. Simplify it.")
        yield
        if not self._take(re.escape(closing)):
            raise Problem(f"The {opening} on line {line} is never closed. Add its {closing}.")
        self._depth -= 1

    def tokens(self, is_inner: bool = False) -> list[Token]:
        tokens: list[Token] = []
        documents: list[str] = []
        open_brackets = 0
        while (gap := self._take(_GAP)) and self._at < len(self._text):
            self._count()
            line = self._line
            if is_inner and not open_brackets and self._text[self._at] == ")":
                break
            if not (operator := self._take(_OPERATOR)):
                tokens.append(Token(line, parts=self._parts(_ENDS_A_WORD)))
                if len(tokens) > 1 and tokens[-2].operator in ("<<", "<<-"):
                    documents.append("".join(part.text for part in tokens[-1].parts))
                continue
            is_wedged = not gap[0] and bool(self._text[self._at : self._at + 1].strip())
            tokens.append(Token(line, operator[0].lstrip("0123456789"), is_wedged=is_wedged))
            open_brackets += {"(": 1, ")": -1}.get(operator[0], 0)
            while operator[0] == "\n" and documents:
                self._skip_document(documents.pop(0))
        return tokens

    def _skip_document(self, end: str) -> None:
        while (line := self._take(r"[^\n]+\n?|\n")) and line[0].strip() != end:
            pass

    def _parts(self, stops: str, is_quoted: bool = False) -> list[Part]:
        parts: list[Part] = []
        is_url = stops == _ENDS_A_WORD and bool(_URL.match(self._text, self._at))
        while self._at < len(self._text):
            self._count()
            # A shell would end the command there, which nobody who leaves a URL unquoted means.
            if is_url and (option := self._take(_URL_OPTION)):
                parts.append(Part("text", option[0], False))
            elif self._text[self._at] in stops:
                break
            else:
                parts += self._next_parts(is_quoted)
        return parts

    def _next_parts(self, is_quoted: bool) -> list[Part]:
        if self._text[self._at] not in "\\\"'`$":
            return [self._plain(is_quoted)]
        if self._take(r"\\\n" if is_quoted else _CONTINUATION):
            return []
        if escaped := self._take(r'\\([$`"\\])' if is_quoted else r"\\(.)"):
            return [Part("text", escaped[1], True)]
        if self._take('"'):
            with self._inside('"', '"'):
                return self._parts('"', True) or [Part("text", "", True)]
        if not is_quoted and (opening := self._take(r"\$?'")):
            with self._inside("'", "'"):
                text = self._take(r"(?s)(?:[^'\\]|\\.)*+" if opening[0] == "$'" else "[^']*")
            assert text
            return [Part("text", _unescape(text[0]) if opening[0] == "$'" else text[0], True)]
        return [self._expansion(is_quoted) or self._plain(is_quoted)]

    def _plain(self, is_quoted: bool) -> Part:
        text = self._take(_IN_QUOTES if is_quoted else _BARE)
        assert text
        return Part("text", text[0], is_quoted)

    def _expansion(self, is_quoted: bool) -> Part | None:
        if self._take(r"\$\("):
            with self._inside("$(", ")"):
                return Part("command", "", is_quoted, tokens=self.tokens(is_inner=True))
        if self._take("`"):
            with self._inside("`", "`"):
                line, text = self._line, self._take(r"(?s)(?:[^`\\]|\\.)*+")
                assert text
                inner = Lexer(re.sub(r"\\([$`\\])", r"\1", text[0]), line, self._depth)
                inner._pieces = self._pieces
                part, self._pieces = Part("command", "", is_quoted, tokens=inner.tokens()), inner._pieces
                return part
        if self._take(r"\$\{"):
            with self._inside("${", "}"):
                name = self._take(_BRACED_NAME)
                return Part("variable", name[0] if name else "", is_quoted, self._parts("}", is_quoted))
        name = self._take(rf"\$({_NAME.pattern})")
        return Part("variable", name[1], is_quoted) if name else None


def _unescape(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        code = found[1]
        if re.fullmatch(r"[0-7]+|x\w+", code):
            return chr(int(code[1:], 16) if code[0] == "x" else int(code, 8)).strip("\0")
        return _C_ESCAPES.get(code, found[0])

    return re.sub(r"\\([0-7]{1,3}|x[0-9A-Fa-f]{1,2}|.)", character, text)
