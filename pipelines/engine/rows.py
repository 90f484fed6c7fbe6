"""Plain SQL for what every Step and tick does: Django takes ten times longer to build a query than to run it."""

from contextvars import ContextVar
from typing import Any

from django.db import connection
from django.db.models import Model
from django.utils import timezone

# Transactions take turns. One that changes only what its own Attempt owns need not wait, where the database allows.
is_out_of_turn = ContextVar("is_out_of_turn", default=False)


def fetch[M: Model](model: type[M], where: str, *values: Any) -> list[M]:
    return list(model._default_manager.raw(f"SELECT * FROM {model._meta.db_table} WHERE {where}", values))


def get[M: Model](model: type[M], id: int | None) -> M:
    return fetch(model, "id = %s", id)[0]


def count(model: type[Model], where: str, *values: Any) -> int:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT COUNT(*) FROM {model._meta.db_table} WHERE {where}", values)
        return cursor.fetchone()[0]


def change(row: Model, **values: Any) -> None:
    """Set these fields, on the object and in the database."""
    change_if(row, "TRUE", **values)


def change_if(row: Model, condition: str, /, **values: Any) -> bool:
    for name, value in values.items():
        setattr(row, name, value)
    fields: list[Any] = [row._meta.get_field(name) for name in values]
    assignments = ", ".join(f'"{field.column}" = %s' for field in fields)
    stored = [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields]
    with connection.cursor() as cursor:
        cursor.execute(
            f"UPDATE {row._meta.db_table} SET {assignments} WHERE id = %s AND {condition}", [*stored, row.pk]
        )
        return bool(cursor.rowcount)


def now() -> Any:
    """The time, as the database compares it."""
    return connection.ops.adapt_datetimefield_value(timezone.now())
