"""Turns what Hive answers into a Problem."""

import re
from collections.abc import Iterable

from connections.connectors.errors import Problem, Unanswered

LONGEST_DETAIL = 1500
_BEFORE_ANY_MOVE = "TezTask|MapRedTask|MapredLocalTask|acquiring locks|Number of dynamic partitions created"
_ADVICE = {
    r"Cannot modify (?P<key>\S+) at runtime": "{server} forbids the setting {key}. Ask its administrator to allow it.",
    r"(?i)Insufficient privileges to execute set": "{server} forbids SET. Do without it, or ask its administrator.",
    r"(?i)permission denied|AccessControlException|AuthorizationException": (
        "{server} denied this user the right. Ask its administrator for the privilege named below."
    ),
    r"Failed to validate proxy privilege": "{server} does not let this user act as the proxy user. Ask for that right.",
    r"ParseException": "{server} could not parse the HQL. Correct it.",
    r"No space left on device|QuotaExceededException": "Hive's disk is full. Free some space, then try again.",
}


class Refused(Problem):
    """Hive answered, so the statement is over."""

    # False when it failed while compiling or inside its job, before any file was moved into a table.
    may_have_written = False


class Missing(Refused):
    """The database, table or partition does not exist."""


class MissingDatabase(Missing):
    pass


class SettingForbidden(Refused):
    pass


def forbidden(keys: Iterable[str], server: str) -> SettingForbidden:
    """Hive does not say which of a statement's own settings it refused."""
    return SettingForbidden(f"{server} forbids setting {' or '.join(keys)}. Ask its administrator to allow it.")


def explain(text: str | None, server: str, was_running: bool = False) -> Problem:
    text = (text or "Hive gave no reason.").removeprefix("Error while compiling statement: ")
    detail = text.partition("\n\tat ")[0][:LONGEST_DETAIL]
    if re.search("Invalid (Session|Operation)Handle", text):
        return Unanswered(f"{server} ended the session. Try again.")
    if re.search(r"\[Error 10072\]|Database .* does not exist", text):
        return MissingDatabase(f"{server} has no such database. Check its name.", detail)
    if re.search(r"\[Error (10001|10006)\]", text):
        return Missing(f"{server} has no such database, table or partition. Check its name.", detail)
    for pattern, advice in _ADVICE.items():
        if found := re.search(pattern, text):
            kind = SettingForbidden if "key" in found.groupdict() else Refused
            problem = kind(advice.format(server=server, **found.groupdict()), detail)
            break
    else:
        problem = Refused(f"{server} refused the statement. Its reason follows.", detail)
    problem.may_have_written = was_running and not re.search(_BEFORE_ANY_MOVE, text)
    return problem
