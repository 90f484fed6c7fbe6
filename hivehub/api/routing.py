"""Declares routes, and finds the one that a request is for."""

import functools
import inspect
import pkgutil
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import Resolver404, URLResolver
from django.urls.resolvers import RoutePattern
from ninja import NinjaAPI

from accounts.models import Role
from connections import acting
from hivehub.api import errors, routes
from hivehub.api.callers import Caller, Token

SUBJECTS = [module.name for module in pkgutil.iter_modules(routes.__path__)]


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    role: Role
    handler: Callable[..., Any]

    @property
    def subject(self) -> str:
        return self.path.split("/")[1]

    @property
    def returns(self) -> Any:
        return inspect.signature(self.handler).return_annotation


def route[H: Callable[..., Any]](method: str, path: str, role: Role) -> Callable[[H], H]:
    """The handler takes a Caller, then django-ninja's parameters. It returns plain data, as its annotation says."""

    def mark(handler: H) -> H:
        vars(handler)["route"] = Route(method, path, role, handler)
        return handler

    return mark


def routes_of(subject: str) -> list[Route]:
    members = vars(import_module(f"{routes.__name__}.{subject}")).values()
    marked = [member.route for member in members if inspect.isfunction(member) and hasattr(member, "route")]
    return [found for found in marked if found.subject == subject]


def all_routes() -> list[Route]:
    return [found for subject in SUBJECTS for found in routes_of(subject)]


def add(api: NinjaAPI, found: Route, **documentation: Any) -> None:
    @functools.wraps(found.handler)
    def view(request: Any, **arguments: Any) -> HttpResponse:
        caller: Caller = request.auth
        with acting.as_user(caller.actor) if caller.user else nullcontext():
            data = found.handler(caller, **arguments)
        # Not checked against its schema, which for a page of Runs would take longer than all the rest.
        return HttpResponse(status=204) if data is None else JsonResponse(data)

    signature = inspect.signature(found.handler)
    first, *others = signature.parameters.values()
    vars(view)["__signature__"] = signature.replace(parameters=[first.replace(name="request"), *others])
    api.api_operation([found.method], found.path, auth=Token(found.role), **documentation)(view)


@functools.cache
def _resolver(subject: str) -> URLResolver:
    """One subject at a time, so that a command or a worker pays only for what it uses."""
    api = NinjaAPI(openapi_url=None)
    for kind in errors.ANSWERED:
        api.add_exception_handler(kind, errors.answer)
    for found in routes_of(subject):
        add(api, found)
    return URLResolver(RoutePattern(""), api.urls[0])


def dispatch(request: HttpRequest, path: str) -> HttpResponse:
    try:
        if (subject := path.partition("/")[0]) not in SUBJECTS:
            raise Resolver404
        match = _resolver(subject).resolve(path)
    except Resolver404:
        return errors.refusal(404, "There is no such route. The page /api/ lists them.")
    response = match.func(request, **match.kwargs)
    if response.status_code == 405:
        allowed = ", ".join(sorted(response["Allow"].split(", ")))
        response = errors.refusal(405, f"This route takes {allowed}.")
        response["Allow"] = allowed
    return response
