"""The environment, with what the home's .env file adds to it."""

import os
from pathlib import Path
from typing import Any

import environ

from connections.connectors.errors import Problem
from hivehub import home


class Environment(environ.Env):
    """NAME_FILE may stand for NAME, as Docker and Kubernetes deliver secrets. An empty setting is an absent one."""

    def get_value(self, var: str, cast: Any = None, default: Any = "", parse_default: bool = False) -> Any:
        if not (text := _text_of(var)):
            if default is self.NOTSET:
                raise Problem(f"{var} is missing. Set it.")
            return default
        try:
            return self.parse_value(text, cast)
        except ValueError:
            wanted = {int: "a whole number", float: "a number"}.get(cast, "a value as the manual describes it")
            raise Problem(f"{var} cannot be understood. Give {wanted}.") from None

    def __contains__(self, var: str) -> bool:
        return bool(_text_of(var))

    def number(self, var: str, default: int, least: int = 0) -> int:
        if (value := self.int(var, default)) < least:
            raise Problem(f"{var} is {value}. Give {least} or more.")
        return value


def _text_of(name: str) -> str:
    if not (path := os.environ.get(f"{name}_FILE")):
        return os.environ.get(name, "").strip()
    try:
        return Path(path).read_text("utf-8-sig").strip()
    except (OSError, UnicodeDecodeError) as error:
        raise Problem(f"{name}_FILE names {path}, which cannot be read as text. Correct it.", error) from None


HOME = home.home()
env = Environment()
if (HOME / ".env").exists():
    env.read_env(HOME / ".env", encoding="utf-8-sig")
