from typing import TypedDict

from django.db.models import QuerySet
from ninja import Query
from pydantic import Field

from accounts import tokens
from accounts.models import Role, Token
from hivehub.api.bodies import Body
from hivehub.api.callers import Caller
from hivehub.api.errors import Missing
from hivehub.api.paging import Page, Paging
from hivehub.api.routes.users import find_user
from hivehub.api.routing import route


class TokenFacts(TypedDict):
    id: int
    user: str
    name: str
    created_at: str
    expires_at: str | None
    used_at: str | None


class NewToken(Body):
    user: str = Field(max_length=200)
    name: str = Field(max_length=200)
    days: int = Field(tokens.USUAL_DAYS, description="With 0, it does not expire.")


class CreatedToken(TypedDict):
    token: str


def _within_reach(caller: Caller) -> QuerySet[Token]:
    return (tokens.managed_by(caller.user) if caller.user else Token.objects.all()).select_related("user")


def _facts(token: Token) -> TokenFacts:
    return {
        "id": token.id,
        "user": token.user.username,
        "name": token.name,
        "created_at": token.created_at.isoformat(),
        "expires_at": token.expires_at.isoformat() if token.expires_at else None,
        "used_at": token.used_at.isoformat() if token.used_at else None,
    }


@route("GET", "/tokens", Role.VIEWER)
def list_tokens(caller: Caller, paging: Query[Paging]) -> Page[TokenFacts]:
    """List your tokens, or as an admin everyone's."""
    return paging.page(_within_reach(caller), "-id", _facts)


@route("POST", "/tokens", Role.ADMIN)
def create_token(caller: Caller, body: NewToken) -> CreatedToken:
    """Create a token for a user.
    Others create theirs in the browser, so that a token cannot renew itself."""
    return {"token": tokens.create(find_user(body.user), body.name, caller.actor, body.days)}


@route("DELETE", "/tokens/{id}", Role.VIEWER)
def revoke_token(caller: Caller, id: int) -> None:
    """Revoke one of your tokens, or as an admin anyone's."""
    if not (token := _within_reach(caller).filter(id=id).first()):
        raise Missing(f"There is no token {id}. `hivehub tokens list` shows them.")
    tokens.revoke(token, caller.actor)
