import json
import re

import pytest
from click.testing import CliRunner
from django.test import Client
from pydantic import TypeAdapter

from accounts import tokens
from accounts.models import Role, User
from hivehub.api.routing import all_routes
from hivehub.cli import main
from tests.support.hub import unique


class Api:
    """Holds each answer to what the OpenAPI document says of it."""

    def __init__(self, role):
        self.user = User.objects.create_user(unique("u"), role=role)
        self.token = tokens.create(self.user, "tests", "tester")

    def send(self, method, path, body=None, headers=None):
        content = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body)
        headers = {"Authorization": f"Bearer {self.token}"} | (headers or {})
        return Client().generic(method, f"/api/v1{path}", content, "application/json", headers=headers)

    def __call__(self, method, path, headers=None, **body):
        response = self.send(method, path, body or None, headers)
        assert response.status_code in (200, 204), response.text
        bare = path.partition("?")[0]
        [route] = [
            r for r in all_routes() if r.method == method and re.fullmatch(re.sub(r"{\w+}", "[^/]+", r.path), bare)
        ]
        answer = response.json() if response.content else None
        assert TypeAdapter(route.returns).validate_json(response.content or "null", strict=True) == answer
        return answer

    def refusal(self, method, path, headers=None, **body):
        response = self.send(method, path, body or None, headers)
        return response.status_code, response.json()["error"]


@pytest.fixture(scope="package")
def api(hub):
    return Api(Role.ADMIN)


@pytest.fixture
def api_as(hub):
    return Api


def _command(*first, **environment):
    def run(*arguments, stdin=None, fails=False):
        argv = list(map(str, (*first, *arguments)))
        result = CliRunner().invoke(main, argv, stdin, environment, catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result.stderr if fails and result.stderr else result.stdout

    return run


@pytest.fixture
def command():
    """Gives a way to run `hivehub` in this process, with those first arguments and that environment."""
    return _command


@pytest.fixture
def local(hub):
    return _command()


@pytest.fixture
def remote(hub, api):
    return _command("--remote", hub.url, HIVEHUB_TOKEN=api.token)


@pytest.fixture(params=["local", "remote"])
def either(request):
    return request.getfixturevalue(request.param)
