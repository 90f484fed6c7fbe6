"""For whom the Connections in use are acting, and who answers for their use."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# A Pipeline's owner, or whoever is signed in. None where it is nobody, as on the command line.
# `with person.set(name):` holds for one block.
person: ContextVar[str | None] = ContextVar("person", default=None)
# Who wrote what is sent through a Connection.
author: ContextVar[str] = ContextVar("author", default="")
# Who only set it going.
starters: ContextVar[tuple[str, ...]] = ContextVar("starters", default=())


@contextmanager
def as_user(name: str) -> Iterator[None]:
    """In here, a Connection that this user may not use is refused, however its name was arrived at."""
    with person.set(name), author.set(name):
        yield
