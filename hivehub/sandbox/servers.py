"""What a part of the sandbox hands over to be started."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from hivehub.processes import Program, is_listening


@dataclass(frozen=True)
class Server:
    program: Program
    is_ready: Callable[[], bool]

    @classmethod
    def on(cls, port: int, program: Program) -> Server:
        return cls(program, lambda: is_listening(port))

    @property
    def name(self) -> str:
        return self.program.name.lower().replace(" ", "-")


# The servers of a wave start together, and are ready before the next wave is asked for.
type Waves = Iterator[list[Server]]
