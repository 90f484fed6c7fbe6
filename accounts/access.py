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


viewers, operators, editors = needs(Role.VIEWER), needs(Role.OPERATOR), needs(Role.EDITOR)


def needed_for(view: Callable[..., Any], method: str | None) -> Role:
    to_look, to_change = getattr(view, "needed_roles", (Role.ADMIN, Role.ADMIN))
    return to_look if method in ("GET", "HEAD") else to_change


def refusal(role: int, needed: Role) -> str:
    return f"This needs the role {needed.label.lower()}, and yours is {Role(role).label.lower()}. Ask an admin."
