"""For whom the Connections in use are acting: a Pipeline's owner, or whoever is signed in."""

from contextvars import ContextVar

# None where it is nobody, as on the command line. `with person.set(name):` holds for one block.
person: ContextVar[str | None] = ContextVar("person", default=None)
