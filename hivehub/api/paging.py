"""Lists come a page at a time. A page starts after a key, so rows that come and go meanwhile shift nothing."""

import re
from collections.abc import Callable, Iterable
from typing import Any, TypedDict

from django.db.models import Model, QuerySet
from ninja.errors import HttpError
from pydantic import BaseModel, Field


class Page[T](TypedDict):
    items: list[T]
    next: str | None


class Paging(BaseModel):
    limit: int = Field(50, ge=1, le=200)
    after: str = Field("", max_length=200, description="The `next` of the page before.")

    def following[M: Model](self, rows: QuerySet[M], order: str) -> QuerySet[M]:
        key = order.removeprefix("-")
        if key == "id" and not re.fullmatch(r"[0-9]{0,18}", self.after):
            raise HttpError(400, "after: Give the “next” of the page before.")
        beyond: dict[str, Any] = {f"{key}__{'gt' if key == order else 'lt'}": self.after} if self.after else {}
        return rows.filter(**beyond).order_by(order)[: self.limit + 1]

    def page[M: Model, T](self, rows: QuerySet[M], order: str, present: Callable[[M], T]) -> Page[T]:
        """`order` is a unique field, such as "name" or "-id"."""
        return self.page_at_once(rows, order, lambda found: map(present, found))

    def page_at_once[M: Model, T](
        self, rows: QuerySet[M], order: str, present: Callable[[list[M]], Iterable[T]]
    ) -> Page[T]:
        """`present` may end the page early, by giving only the first few."""
        found = list(self.following(rows, order))
        items = list(present(found[: self.limit]))
        last = str(getattr(found[len(items) - 1], order.removeprefix("-"))) if len(found) > len(items) else None
        return {"items": items, "next": last}
