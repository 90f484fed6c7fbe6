"""The errors that a person is meant to read."""


class Problem(Exception):
    """Says what happened and what to do about it; the server's own words follow as the detail."""

    # The Connection that could not be reached or signed in to, where that is what happened.
    dead_connection = ""

    def __init__(self, message: str, detail: object = "") -> None:
        super().__init__(message)
        self.message = message
        self.detail = str(detail).strip()

    def __str__(self) -> str:
        return f"{self.message}\n{self.detail}".strip()


class Transient(Problem):
    """A fault of the network or a passing state of the server, so the same work may succeed later."""


class Unanswered(Transient):
    """A request was sent and no answer came, so it may or may not have taken effect."""


class Behind(Transient):
    """A replica is stopped or late, and may catch up."""


class Cancelled(Exception):
    """Raised inside work that was asked to stop."""
