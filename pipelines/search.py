"""Finds Pipelines, Connections and tables. Each word must occur, in any case and any order."""

import json
from functools import reduce
from operator import or_

from django.db.models import Case, Model, Q, QuerySet, When

from connections.models import Connection
from pipelines.models import Pipeline, Table
from pipelines.models.lineage import TableQuerySet

MOST_WORDS, LONGEST_WORD = 10, 200


def _words(text: str) -> list[str]:
    return [word[:LONGEST_WORD] for word in text.replace("\0", " ").split()[:MOST_WORDS]]


def pipelines(text: str) -> QuerySet[Pipeline]:
    """By anything in their definitions."""
    found = Pipeline.objects.all()
    for word in _words(text):
        # JSON spells out what is not ASCII, and so hides its case.
        spellings = {json.dumps(one)[1:-1].lower() for one in (word, word.lower(), word.upper(), word.capitalize())}
        found = found.filter(reduce(or_, (Q(current__content__icontains=one) for one in spellings)))
    return found


def connections(text: str) -> QuerySet[Connection]:
    return Connection.objects.filter(
        *(Q(name__icontains=word) | Q(address__icontains=word) | Q(kind__icontains=word) for word in _words(text))
    )


def tables(text: str) -> TableQuerySet:
    return Table.objects.filter(*(Q(name__icontains=word.replace("`", "")) for word in _words(text)))


def best_first[M: Model](found: QuerySet[M], text: str) -> QuerySet[M]:
    wanted = " ".join(_words(text))
    closeness = Case(
        When(Q(name__iexact=wanted) | Q(name__iendswith=f".{wanted}"), then=0),
        When(Q(*(Q(name__icontains=word) for word in _words(text))), then=1),
        default=2,
    )
    return found.order_by(closeness, "name")
