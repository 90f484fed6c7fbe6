"""Arranges a shell script's words into commands, branches, loops and functions."""

from dataclasses import dataclass, field

from connections.connectors.errors import Problem
from pipelines.importers.shell.words import Part, Token
from pipelines.importers.texts import DEEPEST

_SEPARATORS = ("\n", ";", "&", "|", "&&", "||")
_REDIRECTIONS = ("<", ">", ">>", ">|", ">&", "<&", "&>", "&>>", "<<", "<<-", "<<<")


@dataclass
class Command:
    line: int
    words: list[Token]
    # For NAME=(a b c).
    array: list[Token] | None = None


@dataclass
class Arm:
    line: int
    # The commands of an `if`, or the patterns of a `case`. An `else` has neither.
    test: list[Node] = field(default_factory=list)
    patterns: list[Token] = field(default_factory=list)
    body: list[Node] = field(default_factory=list)


@dataclass
class Branch:
    arms: list[Arm]
    subject: Token | None = None


@dataclass
class Loop:
    line: int
    body: list[Node]
    variable: str = ""
    # None: a `while`, whose rounds cannot be known.
    items: list[Token] | None = None


@dataclass
class Function:
    name: str
    body: list[Node]


@dataclass
class Group:
    body: list[Node]
    is_subshell: bool = False


@dataclass
class Chain:
    """Commands joined by && and ||."""

    first: Node
    rest: list[tuple[Token, Node]]


type Node = Command | Branch | Loop | Function | Group | Chain


class Parser:
    def __init__(self, tokens: list[Token]) -> None:
        self._tokens, self._at, self._depth = tokens, 0, 0
        self.commands: list[Command] = []

    def _peek(self, ahead: int = 0) -> Token:
        at = self._at + ahead
        return (
            self._tokens[at] if at < len(self._tokens) else Token(self._tokens[-1].line if self._tokens else 1, "end")
        )

    def _next(self) -> Token:
        token, self._at = self._peek(), self._at + 1
        return token

    def _accept(self, *wanted: str) -> bool:
        if is_there := self._peek().bare in wanted:
            self._at += 1
        return is_there

    def _expect(self, wanted: str) -> None:
        self._skip("\n", ";")
        if not self._accept(wanted):
            raise Problem(f"Line {self._peek().line} of the script lacks a “{wanted}”. Give the whole script.")

    def _skip(self, *operators: str) -> None:
        while self._peek().operator in operators:
            self._at += 1

    def block(self, *ends: str) -> list[Node]:
        self._depth += 1
        if self._depth > DEEPEST:
            raise Problem(f"Line {self._peek().line} is nested more than {DEEPEST} levels deep. Simplify it.")
        nodes = []
        self._skip(*_SEPARATORS)
        while self._peek().operator != "end" and self._peek().bare not in ends:
            nodes.append(self._chain())
            self._skip(*_SEPARATORS)
        self._depth -= 1
        return nodes

    def _closed_by(self, end: str) -> list[Node]:
        body = self.block(end)
        self._expect(end)
        return body

    def _chain(self) -> Node:
        first, rest = self._node(), []
        while self._peek().operator in ("&&", "||"):
            joiner = self._next()
            self._skip("\n")
            rest.append((joiner, self._node()))
        return Chain(first, rest) if rest else first

    def _node(self) -> Node:
        line = self._peek().line
        has_brackets = self._peek().parts and (self._peek(1).operator, self._peek(2).operator) == ("(", ")")
        if self._accept("function") or (has_brackets and not self._peek().bare.endswith("=")):
            name = self._next().bare
            self._skip("(", ")", "\n")
            self._expect("{")
            return Function(name, self._closed_by("}"))
        if self._accept("if"):
            return self._if(line)
        if self._accept("case"):
            return self._case()
        if self._accept("for", "while", "until"):
            return self._loop(line, self._peek(-1).bare == "for")
        if self._accept("{"):
            return Group(self._closed_by("}"))
        if self._accept("("):
            return Group(self._closed_by(")"), is_subshell=True)
        return self._command()

    def _if(self, line: int) -> Branch:
        arms: list[Arm] = []
        while not arms or self._accept("elif"):
            arms.append(Arm(self._peek().line, self._closed_by("then"), body=self.block("elif", "else", "fi")))
        if self._accept("else"):
            arms.append(Arm(line, body=self.block("fi")))
        self._expect("fi")
        return Branch(arms)

    def _case(self) -> Branch:
        branch = Branch([], self._next())
        self._expect("in")
        self._skip("\n")
        while self._peek().bare not in ("esac", "end"):
            arm = Arm(self._peek().line)
            while (token := self._next()).operator not in (")", "end"):
                arm.patterns += [token] if token.parts else []
            arm.body = self.block(";;", "esac")
            branch.arms.append(arm)
            self._skip(";;", "\n")
        self._expect("esac")
        return branch

    def _loop(self, line: int, is_for: bool) -> Loop:
        if not is_for or self._peek().operator == "(":
            return Loop(line, self._closed_by("do") + self._closed_by("done"))
        variable = self._next().bare
        items = self._words() if self._accept("in") else [Token(line, parts=[Part("variable", "@", True)])]
        self._expect("do")
        return Loop(line, self._closed_by("done"), variable, items)

    def _words(self) -> list[Token]:
        words: list[Token] = []
        while True:
            token = self._peek()
            if token.is_wedged and len(words) > 1 and words[-2].bare.endswith("-password"):
                raise Problem(f"The password on line {token.line} holds a sign that ends it. Put it in single quotes.")
            if token.parts or (words and words[0].bare == "[[" and words[-1].bare != "]]" and token.operator != "end"):
                words.append(self._next())
            elif token.operator in _REDIRECTIONS:
                self._at += 1 + bool(self._peek(1).parts)
            elif not self._runs_on():
                return words

    def _runs_on(self) -> bool:
        """No command starts with a dash, so such a line goes on with the one before, even with no backslash."""
        start = self._at
        self._skip("\n")
        if self._at > start and self._peek().parts and self._peek().parts[0].text.startswith("-"):
            return True
        self._at = start
        return False

    def _command(self) -> Command:
        start, command = self._at, Command(self._peek().line, self._words())
        if command.words and command.words[-1].bare.endswith("=") and self._accept("("):
            command.array = []
            while (token := self._next()).operator not in (")", "end"):
                command.array += [token] if token.parts else []
        if self._at == start:
            raise Problem(f"Line {command.line} of the script ends too early, or has a stray bracket. Correct it.")
        self.commands.append(command)
        return command
