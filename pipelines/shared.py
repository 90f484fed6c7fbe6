"""Changing what all Pipelines share: variables and pools."""

import re

from django.db import transaction

from accounts.models import audit
from connections import encryption, secret_sources
from connections.connectors.errors import Problem
from connections.validation import NAME_PATTERN, NAME_RULE
from pipelines import library
from pipelines.engine import states
from pipelines.models import Pipeline, Pool, Variable
from pipelines.schema import Invalid

LONGEST_VALUE = 100_000
MOST_SLOTS = 10_000


@transaction.atomic
def set_variable(name: str, value: str, is_secret: bool, actor: str, is_source: bool = False) -> Variable:
    """A secret variable stays secret. With `is_source`, the value says where the secret is."""
    if not re.fullmatch(r"[A-Za-z]\w{0,99}", name, re.ASCII):
        raise Problem("A variable's name starts with a letter, and has up to 100 letters, digits and _.")
    if len(value) > LONGEST_VALUE:
        raise Problem(f"A variable holds at most {LONGEST_VALUE:,} characters. Give a shorter value.")
    before = Variable.objects.filter(name=name).first()
    source = value.strip() if is_source else ""
    if is_source:
        secret_sources.text(source)
    is_secret = is_secret or is_source or bool(before and before.is_secret)
    values = {"sealed_value": encryption.seal_json("" if source else value), "is_secret": is_secret, "source": source}
    variable, _ = Variable.objects.update_or_create(name=name, defaults=values)
    audit(actor, "set a variable", name, {"value": ("", "changed") if is_secret else (before and before.value, value)})
    library.follow_variable(name, actor)
    return variable


@transaction.atomic
def set_pool(name: str, slots: int, actor: str) -> None:
    if not re.fullmatch(NAME_PATTERN, name):
        raise Problem(f"That cannot be a pool's name. {NAME_RULE}")
    if not 1 <= slots <= MOST_SLOTS:
        raise Problem(f"Give a pool between 1 and {MOST_SLOTS:,} slots.")
    before = Pool.objects.filter(name=name).values_list("slots", flat=True).first()
    Pool.objects.update_or_create(name=name, defaults={"slots": slots})
    audit(actor, "set a pool", name, {"slots": (before, slots)})
    states.fill_pool(name)


@transaction.atomic
def delete(shared: Variable | Pool, actor: str) -> None:
    shared.delete()
    for pipeline in Pipeline.objects.select_related("current").filter(current__content__contains=shared.name):
        try:
            library.check(pipeline.definition.content)
        except Invalid:
            raise Problem(f"“{shared}” cannot be deleted while Pipeline {pipeline} uses it.") from None
    audit(actor, f"deleted a {type(shared).__name__.lower()}", shared)
    if isinstance(shared, Pool):
        states.fill_pool(shared.name)
