import pytest

from pipelines.lineage import backlog
from pipelines.models import Table
from tests.support.waiting import until


@pytest.fixture
def traced(hub):
    """Gives a table once the server has caught up."""

    def table(name):
        until(lambda: not backlog.attempts().exists() and not backlog.pipelines().exists())
        return Table.objects.in_use().filter(name=name).first()

    return table
