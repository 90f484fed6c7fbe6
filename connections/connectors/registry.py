"""Finds the Connectors: each subpackage lists its own in `CONNECTORS`."""

import importlib
import pkgutil
from dataclasses import dataclass
from functools import cache
from typing import Any

from connections import connectors
from connections.connectors import uris
from connections.connectors.base import Connector
from connections.connectors.errors import Problem


@dataclass(frozen=True)
class ParsedUri:
    connector: type[Connector]
    settings: dict[str, Any]
    unused_options: list[str]


@cache
def all_connectors() -> dict[str, type[Connector]]:
    packages = [module.name for module in pkgutil.iter_modules(connectors.__path__) if module.ispkg]
    found = [importlib.import_module(f"{connectors.__name__}.{name}").CONNECTORS for name in packages]
    return {connector.kind: connector for declared in found for connector in declared}


def kinds_that_are(capability: type[Connector]) -> list[str]:
    return [kind for kind, connector in all_connectors().items() if issubclass(connector, capability)]


def all_schemes() -> list[str]:
    return sorted({scheme for connector in all_connectors().values() for scheme in connector.schemes})


def parse_uri(text: str, prefer: str = "") -> ParsedUri:
    return understand(uris.parse(text), prefer)


def understand(uri: uris.Uri, prefer: str = "") -> ParsedUri:
    """`prefer` picks the kind where a scheme fits several, as jdbc:hive2 does."""
    fitting = [connector for connector in all_connectors().values() if uri.scheme in connector.schemes]
    if not fitting:
        known = ", ".join(all_schemes())
        raise Problem(f"No kind of Connection uses the scheme “{uri.scheme}”. Use one of: {known}.")
    connector = next((connector for connector in fitting if connector.kind == prefer), fitting[0])
    understood = connector.settings_from(uri)
    # Any setting may also be given under its own name.
    given = [*understood.items(), *((name, uri.take(name)) for name in connector.model_fields)]
    settings = {name: value for name, value in given if value not in ("", None, {})}
    return ParsedUri(connector, settings, sorted(uri.options))
