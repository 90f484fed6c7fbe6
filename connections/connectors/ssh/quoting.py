"""Puts values into a shell script so that they stay text."""

import re
import shlex

from connections.connectors.errors import Problem

_PLAIN = re.compile(r"[A-Za-z0-9_@%+=:,./-]+")
_SIMPLE = r"""\$\{\w+\}|\$\([\w @%+=:,./-]*\)"""
_NESTING = r"""\$[({\[']|`"""
_IN_DOUBLE = rf"""(?:\\.|{_SIMPLE}|(?!\$[({{\[]|`)[^"\\])*+"""
_COMMENT = r"(?<![^\s;&|(])#[^\n]*+"
_CLOSED = rf"""(?:\\.|'[^']*+'|"{_IN_DOUBLE}"|{_COMMENT}\n|{_SIMPLE}|(?!{_NESTING}|<<|\(\(|{_COMMENT})[^'"\\])*+"""
_PLACE = re.compile(rf"""(?s){_CLOSED}(?:(?P<single>'[^']*+)|(?P<double>"{_IN_DOUBLE})|(?P<comment>{_COMMENT}))?""")


def escaped(value: str, before: str) -> str:
    """`before` is the script up to where the value goes."""
    if _PLAIN.fullmatch(value) and not re.search(r"[$\\]\Z", before):
        return value
    if "\0" in value or before.endswith("$") or not (place := _PLACE.fullmatch(before)):
        raise Problem(
            f"“{value[:100]}” cannot be put safely at that place of the command. Assign it on the first line, "
            'as in name={{ value }}, and use "$name".'
        )
    if place["comment"] is not None:
        return "_"
    if place["single"] is not None:
        return value.replace("'", "'\\''")
    if place["double"] is not None:
        return '""' + re.sub(r'[\\"$`]', r"\\\g<0>", value)
    return shlex.quote(value)
