"""The encrypted columns. Each has a name that starts with `sealed_`, so that none can be forgotten."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cryptography.fernet import InvalidToken, MultiFernet
from django.apps import apps
from django.db.models import Model

PREFIX = "sealed_"


@dataclass(frozen=True)
class Sealed:
    model: type[Model]
    column: str
    id: Any
    token: str

    def __str__(self) -> str:
        return f"{self.model.__name__} “{self.model._base_manager.filter(pk=self.id).first() or self.id}”"

    def opens_with(self, cipher: MultiFernet) -> bool:
        try:
            cipher.decrypt(self.token)
        except InvalidToken, ValueError:
            return False
        return True

    def reseal(self, cipher: MultiFernet) -> int:
        """A value that someone has changed since it was read is left as they made it."""
        unchanged = self.model._base_manager.filter(pk=self.id, **{self.column: self.token})
        return unchanged.update(**{self.column: cipher.rotate(self.token).decode()})


def values(but: type[Model] | None = None) -> Iterator[Sealed]:
    for model in apps.get_models():
        for column in (field.name for field in model._meta.fields if field.name.startswith(PREFIX) and model != but):
            filled = model._base_manager.filter(**{f"{column}__gt": ""})
            yield from (Sealed(model, column, *row) for row in filled.values_list("pk", column))


def closed_to(cipher: MultiFernet, but: type[Model] | None = None) -> list[Sealed]:
    return [value for value in values(but) if not value.opens_with(cipher)]


def named(some: list[Sealed]) -> str:
    names = list(dict.fromkeys(map(str, some[:5])))
    return ", ".join(names) + (f" and {len(some) - 5:,} more" if len(some) > 5 else "")
