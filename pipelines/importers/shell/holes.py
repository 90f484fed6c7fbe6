"""Text with places whose value only a Run knows. No input holds a NUL, so NULs mark them."""

import re

_HOLE = re.compile(r"\0([0-9a-f]*)\0")


def hole(expression: str) -> str:
    """In hexadecimal, so that splitting the text at a space, comma or slash leaves it whole."""
    return f"\0{expression.encode().hex()}\0"


def has_hole(text: str) -> bool:
    return "\0" in text


def expressions(text: str) -> list[str]:
    return [bytes.fromhex(code).decode() for code in _HOLE.findall(text)]


def sole_expression(text: str) -> str:
    return expressions(text)[0] if _HOLE.fullmatch(text) else ""


def without_holes(text: str) -> str:
    return _HOLE.sub("", text)


def template(text: str) -> str:
    """All that is no hole stays text, whatever it looks like."""
    escaped = re.sub(r"\{(?=[{%#\0])", "{{ '{' }}", text)
    return _HOLE.sub(lambda found: f"{{{{ {sole_expression(found[0])} }}}}", escaped)
