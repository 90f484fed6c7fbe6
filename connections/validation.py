"""Pydantic's findings in words for people. They never repeat the value, which may be a secret."""

from pydantic import ValidationError
from pydantic_core import ErrorDetails

NAME_PATTERN = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}"
NAME_RULE = "Use up to 100 letters, digits and _ . - and no spaces."
REQUIRED = "This is required."
_WORDS = {
    "extra_forbidden": "This kind of Connection has no such setting.",
    "missing": REQUIRED,
    "string_pattern_mismatch": REQUIRED,
    "int_parsing": "Give a whole number.",
    "int_from_float": "Give a whole number.",
    "date_from_datetime_parsing": "Give a date such as 2026-03-04.",
    "bool_parsing": "Give true or false.",
    "string_type": "Give text here, in quotes if it starts with {{ or [.",
    "list_type": "Give a list, such as [a, b].",
    "dict_type": "Give keys with values, such as {a: b}.",
    "model_type": "Give keys with values, such as {a: b}.",
    "literal_error": "Choose {expected}.",
}


def fault_message(fault: ErrorDetails) -> str:
    if fault["type"] == "literal_error":
        return _WORDS["literal_error"].format(**fault["ctx"])
    return _WORDS.get(fault["type"]) or fault["msg"].removeprefix("Value error, ").removesuffix(".") + "."


def describe_faults(error: ValidationError) -> str:
    return " ".join(": ".join([*map(str, fault["loc"]), fault_message(fault)]) for fault in error.errors())
