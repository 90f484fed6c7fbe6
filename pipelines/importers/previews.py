"""Previews of an import."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction


@contextmanager
def rehearsing(is_preview: bool) -> Iterator[None]:
    """A preview does all that the import does and takes it back, so the two cannot differ."""
    with transaction.atomic():
        yield
        if is_preview:
            transaction.set_rollback(True)
