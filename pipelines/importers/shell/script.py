"""Follows a shell script on paper, and lists the commands that it would run. It runs none of them."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase

from connections.connectors.errors import Problem
from pipelines.importers.shell.grammar import Arm, Branch, Chain, Command, Function, Group, Loop, Node, Parser
from pipelines.importers.shell.holes import has_hole, hole, sole_expression
from pipelines.importers.shell.values import Values
from pipelines.importers.shell.words import Lexer, Part, Token
from pipelines.importers.texts import DEEPEST

_ASSIGNMENT = re.compile(r"([A-Za-z_][A-Za-z0-9_]*)(\+?)=")
_WORD = re.compile(r"[\w.-]+")
_DECLARATIONS = ("export", "local", "readonly", "declare", "typeset")
_HARMLESS = ("echo", "printf", "set", "cd", "date", "wait", ":", "true", "umask", "tee", "unset")
_TOO_DEEP = f"The script's functions and loops go more than {DEEPEST} levels deep. Simplify it."
_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}

# True, false, or an expression for a Run to work out.
type Truth = bool | str


@dataclass
class Call:
    line: int
    words: list[str]
    # Expressions, all of which must hold.
    conditions: list[str]


class _Leave(Exception):
    """exit, return, break or continue."""

    def __init__(self, command: str, succeeds: bool) -> None:
        super().__init__(command)
        self.succeeds = succeeds


class Script:
    def __init__(self, text: str, answers: Mapping[str, str], is_wanted: Callable[[list[str]], bool]) -> None:
        """A command that `is_wanted` is taken to succeed. Of any other, that cannot be known."""
        self.values = Values(answers, self._look_into)
        self.calls: list[Call] = []
        # By line, what could not be followed.
        self.doubts: dict[int, str] = {}
        self._is_wanted, self._functions = is_wanted, dict[str, list[Node]]()
        self._conditions: list[str] = []
        self._depth = self._guesses = 0
        parser = Parser(Lexer(text).tokens())
        nodes = parser.block()
        self._unreached = {id(command): command for command in parser.commands}
        try:
            with suppress(_Leave):
                self._block(nodes)
        except RecursionError:
            raise Problem(_TOO_DEEP) from None

    @property
    def unreached(self) -> list[Call]:
        """The commands that it would not run, with their words as written."""
        return [
            Call(command.line, ["".join(part.text for part in word.parts) for word in command.words], [])
            for command in self._unreached.values()
        ]

    def _look_into(self, tokens: list[Token]) -> None:
        if any("sqoop" in part.text.lower() for token in tokens for part in token.parts):
            self._node(Group(Parser(tokens).block(), is_subshell=True))

    def _block(self, nodes: list[Node]) -> Truth:
        self._depth += 1
        try:
            if self._depth > DEEPEST:
                raise Problem(_TOO_DEEP)
            self.values.spend(100)
            return [True, *map(self._node, nodes)][-1]
        finally:
            self._depth -= 1

    def _node(self, node: Node) -> Truth:
        self.values.spend(100)
        match node:
            case Command():
                return self._command(node)
            case Chain():
                return self._chain(node)
            case Group(body, is_subshell=False):
                return self._block(body)
            case Group(body):
                with self._apart(), suppress(_Leave):
                    return self._block(body)
            case Function(name, body):
                self._functions[name] = body
            case Loop():
                self._loop(node)
            case Branch():
                self._branch(node)
        return True

    @contextmanager
    def _apart(self) -> Iterator[None]:
        before = self.values.variables.copy()
        self.values.spend(len(before))
        yield
        self.values.variables = before

    def _under(self, conditions: list[str], body: list[Node], line: int) -> dict[str, list[str]]:
        """Follows commands that may or may not run, and returns the variables as they leave them."""
        outer, self._conditions = self._conditions, self._conditions + conditions
        self.values.spend(sum(map(len, self._conditions)))
        with self._apart():
            try:
                self._block(body)
            except _Leave as leave:
                self.doubts[line] = f"It may {leave} here. The later Steps run whether it would or not."
            after, self._conditions = self.values.variables, outer
        return after

    def _forget(self, outcomes: list[dict[str, list[str]]], line: int) -> None:
        before = self.values.variables
        for name in {name for after in outcomes for name in after if after[name] != before.get(name)} - {"?"}:
            before[name] = [self.values.ask(name, f"${name}, which depends on the condition on line {line}")]

    def _chain(self, chain: Chain) -> Truth:
        guesses, truth = self._guesses, self._node(chain.first)
        for joiner, node in chain.rest:
            is_and = joiner.operator == "&&"
            if isinstance(truth, str):
                self._forget([self._under([truth if is_and else f"not {truth}"], [node], joiner.line)], joiner.line)
                truth = self._unknown(joiner.line)
            elif truth == is_and:
                truth = self._guessed([node], self._guesses > guesses)
        return truth

    def _guessed(self, body: list[Node], is_guess: bool) -> Truth:
        """A script that stops when it is given no argument is still worth reading."""
        with suppress(*[_Leave] * is_guess):
            return self._block(body)
        return True

    def _branch(self, branch: Branch) -> None:
        subject = self.values.text(branch.subject.parts, branch.subject.line) if branch.subject else None
        guesses, earlier, outcomes = self._guesses, list[str](), []
        # Arms that name different words exclude each other by themselves.
        words = [self.values.text(pattern.parts, arm.line) for arm in branch.arms for pattern in arm.patterns]
        are_apart = len(set(words)) == len(words) and all(
            map(_WORD.fullmatch, words[:-1] if words[-1:] == ["*"] else words)
        )
        for arm in branch.arms:
            truth = self._block(arm.test) if subject is None else self._matches(subject, arm)
            if truth is True and not earlier:
                self._guessed(arm.body, self._guesses > guesses)
                return
            if truth:
                outcomes.append(
                    self._under(
                        earlier if truth is True else [truth] if words and are_apart else [*earlier, truth],
                        arm.body,
                        arm.line,
                    )
                )
                if truth is True:
                    break
                earlier.append(f"not {truth}")
        self._forget(outcomes, branch.arms[0].line if branch.arms else 0)

    def _matches(self, subject: str, arm: Arm) -> Truth:
        patterns = [self.values.text(pattern.parts, arm.line) for pattern in arm.patterns]
        if "*" in patterns or not any(map(has_hole, [subject, *patterns])):
            return any(fnmatchcase(subject, pattern) for pattern in patterns)
        if (expression := sole_expression(subject)) and all(map(_WORD.fullmatch, patterns)):
            return f"{expression} in {patterns}"
        return self._unknown(arm.line)

    def _unknown(self, line: int) -> Truth:
        answer = self.values.ask(f"if_line_{line}", f"Whether the condition on line {line} holds")
        return sole_expression(answer) or answer.lower() in ("true", "yes", "1")

    def _loop(self, loop: Loop) -> None:
        items = self._items(loop)
        if items is None or any(map(has_hole, items)):
            self.doubts[loop.line] = "The rounds of this loop cannot be known, so its Steps run once."
        for item in [""] if items is None else items:
            self.values.variables[loop.variable] = [item]
            try:
                self._block(loop.body)
            except _Leave as leave:
                if str(leave) == "break":
                    return
                if str(leave) != "continue":
                    raise

    def _items(self, loop: Loop) -> list[str] | None:
        if loop.items is None:
            return None
        items: list[str] = []
        for token in loop.items:
            written = "".join(part.text if part.kind == "text" and not part.is_quoted else " " for part in token.parts)
            if found := re.fullmatch(r"\{(\d{1,9})\.\.(\d{1,9})\}", written):
                numbers, width = range(int(found[1]), int(found[2]) + 1), len(found[1]) * found[1].startswith("0")
                self.values.spend(100 * len(numbers))
                items += [f"{number:0{width}}" for number in numbers]
            elif found := re.fullmatch(r"\{([^{} ]*,[^{} ]*)\}", written):
                items += found[1].split(",")
            elif [part.kind for part in token.parts] == ["command"]:
                items += self.values.text(token.parts, loop.line, loop.variable).split()
            else:
                items += self.values.words([token])
        return items

    def _command(self, command: Command) -> Truth:
        self._unreached.pop(id(command), None)
        tokens = command.words
        self.values.spend(10 * len(tokens))
        if tokens and tokens[0].bare in _DECLARATIONS:
            for token in tokens[1:]:
                self._assign(token, command)
            return True
        start = next((at for at, token in enumerate(tokens) if not self._assign(token, command)), len(tokens))
        words = self.values.words(tokens[start:])
        is_negated = words[:1] == ["!"]
        truth = self._run(words[is_negated:], command.line)
        truth = self._negated(truth) if is_negated else truth
        self.values.variables["?"] = [hole(f"0 if {truth} else 1") if isinstance(truth, str) else str(int(not truth))]
        return truth

    @staticmethod
    def _negated(truth: Truth) -> Truth:
        return f"not {truth}" if isinstance(truth, str) else not truth

    def _assign(self, token: Token, command: Command) -> bool:
        first = token.parts[0] if token.parts else Part("text", "", True)
        if first.kind != "text" or first.is_quoted or not (found := _ASSIGNMENT.match(first.text)):
            return False
        name, variables = found[1], self.values.variables
        before = variables.get(name, []) if found[2] else []
        if command.array is not None:
            variables[name] = before + self.values.words(command.array)
        else:
            value = first.text[found.end() :] + self.values.text(token.parts[1:], token.line, name)
            variables[name] = ["".join(before[:1]) + value]
        self.values.spend(sum(len(value) + 10 for value in before))
        return True

    def _run(self, words: list[str], line: int) -> Truth:
        program, *arguments = words or [":"]
        if program in self._functions:
            return self._call(self._functions[program], arguments)
        if program in ("exit", "return", "break", "continue"):
            raise _Leave(program, arguments in ([], ["0"]))
        if program == "eval":
            # The words are read again as a script, on paper like the rest.
            self.values.spend(50 * len(text := " ".join(arguments)))
            return self._block(Parser(Lexer(text, line).tokens()).block())
        if program in ("[", "[[", "test"):
            return self._test(arguments[: None if program == "test" else -1], line)
        if program == "shift" and self.values.arguments is not None:
            self.values.arguments = self.values.arguments[
                int(n) if (n := "".join(arguments)) in tuple("23456789") else 1 :
            ]
        elif program == "read":
            for name in (argument for argument in arguments if argument.isidentifier()):
                self.values.variables[name] = [self.values.ask(name, f"What line {line} read into ${name}")]
        elif program not in _HARMLESS:
            self.calls.append(Call(line, words, self._conditions))
            return self._is_wanted(words) or self._unknown(line)
        return True

    def _call(self, body: list[Node], arguments: list[str]) -> Truth:
        outer, self.values.arguments = self.values.arguments, arguments
        try:
            return self._block(body)
        except _Leave as leave:
            if str(leave) != "return":
                raise
            return leave.succeeds
        finally:
            self.values.arguments = outer

    def _test(self, words: list[str], line: int) -> Truth:
        match words:
            case ["!", "!", *_]:
                pass
            case ["!", *rest]:
                return self._negated(self._test(rest, line))
            case ["-z", value]:
                return self._negated(self._test([value], line))
            case ["-n", value] | [value]:
                if not has_hole(value):
                    return bool(value)
                if self.values.is_unset(value):
                    self._guesses += 1
                    return bool(self.values.do_without(value))
            case [left, "=" | "==" | "!=" as sign, right]:
                if not has_hole(left + right):
                    return (left == right) != (sign == "!=")
                if not right and self.values.is_unset(left):
                    return self._test(["-n" if sign == "!=" else "-z", left], line)
            case [left, sign, right] if sign in _COMPARISONS and all(
                re.fullmatch(r"-?\d{1,18}", n) for n in (left, right)
            ):
                return _COMPARISONS[sign](int(left), int(right))
        return self._unknown(line)
