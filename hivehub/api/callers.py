"""Who is calling, and whether they may."""

from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from django.http import HttpRequest, QueryDict
from ninja.errors import HttpError
from ninja.security import HttpBearer

from accounts import tokens
from accounts.models import Role, User
from connections.permissions import require
from hivehub.api import bodies


@dataclass(frozen=True)
class Caller:
    actor: str
    # None on the command line of HiveHub's own machine, which may do anything.
    user: User | None = None
    # There, told how a job is getting on.
    watch: Callable[[Any], None] = lambda result: None


class LocalRequest(HttpRequest):
    """Made by a command in this process. Nothing that came over HTTP is of this class."""

    def __init__(self, caller: Caller, method: str, query: str, body: bytes) -> None:
        super().__init__()
        self.caller, self.method, self.GET = caller, method, QueryDict(query)
        self._stream = BytesIO(body)


class Token(HttpBearer):
    openapi_description = "A personal API token."

    def __init__(self, role: Role) -> None:
        super().__init__()
        self._role = role

    def __call__(self, request: HttpRequest) -> Caller:
        caller = request.caller if isinstance(request, LocalRequest) else super().__call__(request)
        if not caller:
            raise HttpError(401, "This needs an API token, sent as “Authorization: Bearer TOKEN”.")
        require(caller.user, self._role)
        bodies.admit(request)
        return caller

    def authenticate(self, request: HttpRequest, token: str) -> Caller:
        if not (user := tokens.user_of(token)):
            raise HttpError(401, "That API token is unknown, revoked or expired. Create a new one.")
        request.user = user
        return Caller(user.username, user)
