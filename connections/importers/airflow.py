"""One Airflow connection, as a URI or as its fields, and those in an environment."""

import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from connections.connectors import uris
from connections.connectors.errors import Problem
from connections.connectors.registry import all_schemes
from connections.importers import airflow_types
from connections.importers.airflow_types import Fields
from connections.importers.found import NO_SUCH_SETTING, Found

PREFIX = "AIRFLOW_CONN_"
LONGEST_VALUE = 200_000
# Airflow writes a host's own protocol after the type, as in slackwebhook://https://:token@hooks.slack.com.
_URI = re.compile(r"(?P<type>[a-z][a-z0-9+_.-]*)://(?P<protocol>[a-z][a-z0-9+:]*://)?(?P<rest>.*)", re.IGNORECASE)
_BOOKKEEPING = ("id", "conn_id", "connection_id", "is_encrypted", "is_extra_encrypted")
_FIELDS = ("conn_type", "host", "port", "schema", "login", "password")


def from_environment(environment: Mapping[str, str]) -> list[Found]:
    """Never raises: a variable that cannot be read has its `problem`."""
    return [
        read(key.removeprefix(PREFIX).lower(), value)
        for key, value in sorted(environment.items())
        if key.startswith(PREFIX) and key != PREFIX and value.strip()
    ]


def read(name: str, value: Any) -> Found:
    found = Found(name)
    with found.reading():
        if isinstance(value, str):
            if len(value := value.strip()) > LONGEST_VALUE:
                raise Problem(f"It is over {LONGEST_VALUE:,} characters long. Remove what is not needed.")
            value = _object(value, "It") if value.startswith("{") else _split(value)
        if not isinstance(value, dict):
            raise Problem("It is neither a URI nor an object with conn_type, host and so on. Export it again.")
        _translate(_fields(value, found), found)
    return found


def _object(text: str, what: str) -> dict[str, Any]:
    try:
        return {**json.loads(text)}
    except ValueError, TypeError, RecursionError:
        raise Problem(f"{what} is not a JSON object. Correct it in Airflow, and export it again.") from None


def _split(text: str) -> dict[str, Any]:
    if text.lower().startswith("jdbc:") and not text.lower().startswith("jdbc://"):
        return {"conn_type": "jdbc", "host": text}
    if not (match := _URI.fullmatch(text)):
        raise Problem(uris.UNREADABLE)
    if match["type"].lower() == "https":
        return {"conn_type": "http", "host": text}
    try:
        parts = urlsplit(f"//{match['rest']}")
    except ValueError:
        raise Problem(uris.UNREADABLE) from None
    login, _, place = parts.netloc.rpartition("@")
    # What follows a / ? or # in a password would be taken for the database or an option, and shown.
    if parts.fragment or "@" in parts.path + parts.query.partition("=")[0]:
        raise Problem(uris.UNREADABLE)
    host, port = re.fullmatch(r"(.*?)(?::(\d*))?", place, re.DOTALL).groups()  # type: ignore[union-attr]
    user, _, password = login.partition(":")
    query = dict(parse_qsl(parts.query))
    return {
        "conn_type": match["type"],
        "host": (match["protocol"] or "") + unquote(host) if host else "",
        "port": port,
        "schema": unquote(parts.path[1:]),
        "login": unquote(user),
        "password": unquote(password),
        "extra": query | _object(query.pop("__extra__", "{}"), "Its __extra__"),
    }


def _fields(given: dict[str, Any], found: Found) -> Fields:
    given = {key: value for key, value in given.items() if value not in (None, "") and key not in _BOOKKEEPING}
    uri = given.pop("uri", given.pop("get_uri", ""))
    if uri and "conn_type" not in given:
        given = {key: value for key, value in _split(str(uri)).items() if value} | given
    extra = given.pop("extra", given.pop("extra_dejson", {}))
    extra = extra if isinstance(extra, dict) else _object(str(extra), "Its extra")
    kind, host, port, schema, login, password = (uris.as_text(given.pop(name, "")) for name in _FIELDS)
    found.left_out |= dict.fromkeys(given, NO_SUCH_SETTING)
    if password == "***":
        password, found.asks = "", ["password"]
        found.left_out["password"] = "Airflow masked it. `airflow connections export` writes it out."
    # Airflow takes the type from the hook that asks, and so needs none for its default ids.
    if not (kind := kind.strip().lower().replace("-", "_") or airflow_types.DEFAULT_IDS.get(found.name.lower(), "")):
        raise Problem("It has no conn_type. Add one, such as mysql or hiveserver2.")
    # Airflow's forms once wrote extra__aws__region_name.
    options = {re.sub(r"^extra__\w+?__", "", str(key)): uris.as_text(value) for key, value in extra.items()}
    options = {key: value for key, value in options.items() if value}
    return Fields(kind, host.strip(), uris.port_in(port), schema.strip(), login.strip(), password, options)


def _translate(fields: Fields, found: Found) -> None:
    scheme = airflow_types.SCHEMES.get(fields.type) or fields.type.replace("_", "-").partition("+")[0]
    if scheme not in airflow_types.ADAPTERS and scheme not in all_schemes():
        raise Problem(f"HiveHub has no kind of Connection for Airflow's type “{fields.type[:40]}”.")
    airflow_types.ADAPTERS.get(scheme, airflow_types.plain)(fields, scheme, found)
