"""Importing Connections: Airflow's, JDBC URLs and hive-site.xml."""

import re
from collections.abc import Collection, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import count

from accounts.models import user_behind
from connections import permissions, upkeep
from connections.connectors.base import Connector
from connections.connectors.errors import Problem
from connections.importers import airflow, hive_site, jdbc
from connections.importers.found import Found
from connections.models import Connection, build_connector
from pipelines.importers import exports, texts
from pipelines.importers.previews import rehearsing
from pipelines.importers.report import Entry, Outcome, Question, Report


def import_connections(
    source: bytes | str,
    actor: str,
    *,
    is_preview: bool = False,
    replace: bool = False,
    only: Collection[str] | None = None,
    answers: Mapping[str, str] | None = None,
) -> Report:
    """`answers` gives settings as NAME.SETTING. One Connection that cannot be saved does not stop the others."""
    found, ignored = _read(texts.decode(source))
    saver = Saver(actor, answers or {}, replace)
    saver.name(found)
    chosen, entries = [one for one in found if only is None or one.name in only], dict[int, Entry]()
    for batch in _batches(chosen):
        with rehearsing(is_preview):
            entries |= {id(one): saver.save(one) for one in batch}
    report = Report([entries[id(one)] for one in chosen], ignored)
    report.note_unused(answers or {}, saver.answered)
    report.note_absent(only, {one.name for one in found})
    return report


def _read(text: str) -> tuple[list[Found], list[str]]:
    if text.lstrip().startswith("<"):
        return hive_site.read(text)
    lines = [line for line in map(str.strip, text.split("\n")) if line and not line.startswith("#")]
    if lines and re.match(r"""["']?jdbc:\w""", lines[0], re.IGNORECASE):
        if len(lines) > texts.MOST_ENTRIES:
            raise Problem(f"That has over {texts.MOST_ENTRIES:,} URLs. Split it into several files.")
        return [jdbc.read(line) for line in lines], []
    if lines and re.match(r"[\w+-]+://", lines[0]):
        raise Problem("A URI needs a name. Write each line as NAME=URI.")
    values, ignored = exports.read(text, airflow.PREFIX, "connections")
    return [airflow.read(name, value) for name, value in values.items()], ignored


def _batches(found: list[Found]) -> list[list[Found]]:
    """Each has a transaction of its own, so that a long file does not hold up the scheduler.

    Those that name a tunnel or a storage share one with what they name, and come after it.
    """
    links = {one.name: one.linked_names for one in found if one.linked_names}
    try:
        order = {name: place for place, name in enumerate(TopologicalSorter(links).static_order())}
    except CycleError:  # each is then refused for naming one that is not there
        order = {}
    tied = sorted((one for one in found if one.name in order), key=lambda one: order[one.name])
    return [tied, *([one] for one in found if one.name not in order)]


class Saver:
    def __init__(self, actor: str, answers: Mapping[str, str], replace: bool = False) -> None:
        self._actor, self._user, self._answers, self._replace = actor, user_behind(actor), answers, replace
        self._existing = {connection.name.lower(): connection for connection in Connection.objects.all()}
        self._saved: set[str] = set()
        self.answered: set[str] = set()

    def name(self, found: list[Found]) -> None:
        """One with no name takes that of a Connection that is the same, or else a free one."""
        taken = {*self._existing, *(one.name.lower() for one in found if not one.is_unnamed)}
        numbers = count(2)
        for one in (one for one in found if one.is_unnamed):
            if twin := next((known for known in self._existing.values() if self._is_same(one, known)), None):
                one.name = twin.name
                continue
            stem = one.name
            while one.name.lower() in taken:
                one.name = f"{stem.removesuffix('_default')}_{next(numbers)}"
            taken.add(one.name.lower())

    def _is_same(self, found: Found, known: Connection) -> bool:
        """In all that the other tool says. What was added here, such as a storage or a password, does not count."""
        if found.connector is not known.connector_class or permissions.refusal(
            permissions.check_groups, self._user, known
        ):
            return False
        if any(
            found.settings.get(key, value) != value for key, value in known.settings.items() if key in ("host", "user")
        ):
            return False
        try:
            own = known.settings | known.secrets
            given = known.connector_class(**{name: own[name] for name in found.missing} | found.settings)
        except Problem, ValueError:
            return False
        compared = {*found.settings, *({"port", "database"} & own.keys())}
        return all(getattr(given, name) == own.get(name) for name in compared)

    def save(self, found: Found) -> Entry:
        entry = Entry(found.name, "Connection", left_out=found.left_out, notes=found.notes)
        known = self._existing.get(found.name.lower())
        try:
            if found.refusal or not (kind := found.connector):
                raise Problem(found.refusal)
            entry.described = kind.label
            if known and self._is_same(found, known):
                # It may have been imported before anyone had typed its password.
                is_waiting = not known.sealed_secrets and not known.secret_sources
                found.settings, found.asks = known.settings | found.settings, found.asks if is_waiting else []
                may_change = is_waiting or self._replace
            else:
                may_change = self._replace
            entry.questions = self._ask(found, kind)
            connection, entry.outcome = self._store(found, kind, known, may_change)
            entry.described += f" at {connection.address}"
        except Problem as problem:
            entry.problem = problem.message
        return entry

    def _ask(self, found: Found, kind: type[Connector]) -> list[Question]:
        questions = [
            Question(f"{found.name}.{name}", kind.model_fields[name].title or name, kind.traits(name).secret)
            for name in dict.fromkeys([*found.missing, *found.asks])
        ]
        for name in kind.model_fields:
            if (key := f"{found.name}.{name}") in self._answers:
                found.settings[name] = self._answers[key]
                self.answered.add(key)
        return questions

    def _store(
        self, found: Found, kind: type[Connector], known: Connection | None, may_change: bool
    ) -> tuple[Connection, Outcome]:
        if known and self._is_same(found, known):
            return known, "unchanged"
        if found.name.lower() in self._saved:
            raise Problem("An earlier one in the file has this name, but for its letter case or odd signs. Rename one.")
        if known and not may_change:
            raise Problem("Another Connection has this name. Rename one, or choose to replace it.")
        if problem := found.problem:
            raise Problem(problem)
        # No other tool knows of a tunnel or a storage.
        links = {name: other for name in kind.links() if known and (other := known.settings.get(name))}
        connector = build_connector(kind, known.name if known else found.name, links | found.settings)
        connection = self._existing[found.name.lower()] = upkeep.save(known or Connection(), connector, self._actor)
        self._saved.add(found.name.lower())
        return connection, "updated" if known else "created"
