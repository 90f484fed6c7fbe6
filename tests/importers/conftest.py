import pytest
from django.db import transaction

from connections.models import Connection
from pipelines.models import Pipeline, Variable


@pytest.fixture
def blank(state):
    """A HiveHub with nothing in it, for as long as the test lasts. Workers never see it."""
    with transaction.atomic():
        Pipeline.connections.through.objects.all().delete()
        for model in (Connection, Variable):
            model.objects.all().delete()
        yield
        transaction.set_rollback(True)
