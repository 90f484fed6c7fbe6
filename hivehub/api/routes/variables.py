from typing import TypedDict

from ninja import Query
from pydantic import Field

from accounts.models import Role
from hivehub.api.bodies import Body
from hivehub.api.callers import Caller
from hivehub.api.errors import Missing
from hivehub.api.paging import Page, Paging
from hivehub.api.routing import route
from pipelines import shared
from pipelines.models import Variable


class VariableFacts(TypedDict):
    name: str
    value: str | None
    is_secret: bool


class VariableValue(Body):
    value: str
    is_secret: bool = Field(False, description="A secret variable stays secret.")
    is_source: bool = Field(False, description="The value is file:/path or env:NAME, and a secret is read from there.")


def _facts(variable: Variable) -> VariableFacts:
    value = None if variable.is_secret else variable.value
    return {"name": variable.name, "value": value, "is_secret": variable.is_secret}


@route("GET", "/variables", Role.EDITOR)
def list_variables(caller: Caller, paging: Query[Paging]) -> Page[VariableFacts]:
    """List the variables.
    A secret one has no value here."""
    return paging.page(Variable.objects.all(), "name", _facts)


@route("PUT", "/variables/{name}", Role.ADMIN)
def set_variable(caller: Caller, name: str, body: VariableValue) -> VariableFacts:
    """Set a variable."""
    return _facts(shared.set_variable(name, body.value, body.is_secret, caller.actor, body.is_source))


@route("DELETE", "/variables/{name}", Role.ADMIN)
def delete_variable(caller: Caller, name: str) -> None:
    """Delete a variable that no Pipeline uses."""
    if not (variable := Variable.objects.filter(name=name).first()):
        raise Missing(f"There is no variable “{name}”. `hivehub variables list` shows them.")
    shared.delete(variable, caller.actor)
