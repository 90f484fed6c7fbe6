"""Further servers, set up as real clusters are. Each module has `waves` and `addresses`."""

from importlib import import_module
from types import ModuleType

NAMES = ("ldap", "kerberos", "lake", "ssh", "hive3", "hive2", "mysql57", "postgres", "samba")


def named(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")
