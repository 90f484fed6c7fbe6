"""Which role a page needs."""

from collections.abc import Callable
from typing import Any

from accounts.models import Role


def needs[V: Callable[..., Any]](to_look: Role, to_change: Role | None = None) -> Callable[[V], V]:
    """`to_look` is for GET, and `to_change` for the other methods. A view without this mark is for admins."""

    def mark(view: V) -> V:
        vars(view)["needed_roles"] = to_look, to_change or to_look
        return view

    return mark
