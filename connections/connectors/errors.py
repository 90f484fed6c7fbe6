"""The errors that a person is meant to read."""


class Problem(Exception):
    """Says what happened and what to do about it; the server's own words follow as the detail."""

    def __init__(self, message: str, detail: object = "") -> None:
        super().__init__(message)
        self.message = message
        self.detail = str(detail).strip()

    def __str__(self) -> str:
        return f"{self.message}\n{self.detail}".strip()


class Transient(Problem):
    """A fault of the network or a passing state of the server, so the same work may succeed later."""


class Cancelled(Exception):
    """Raised inside work that was asked to stop."""
