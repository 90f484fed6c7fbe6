"""How long-running work reports to whoever started it, and learns that it should stop."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from connections.connectors.base import Connector


class Monitor:
    """Ignores every report. Its methods may be called from any thread."""

    wants_server_log = False

    def server_log(self, line: str) -> None:
        """Told each line that the server logs about a statement."""
        self.log(line)

    def job_progress(self, fraction: float) -> None:
        pass

    def log(self, text: str) -> None:
        pass

    def statement(self, text: str) -> None:
        """Told each statement as it is sent."""

    def check(self) -> None:
        """Raises when the work should stop."""

    def connections(self, connector: Connector, wanted: int) -> int:
        """How many connections to that server the work may hold in all: at least one."""
        return wanted

    def pace(self, connector: Connector, rows: int) -> None:
        """Told of the rows just read. Returns when more may be."""


SILENT = Monitor()
