"""Rotating the encryption key."""

import json

import pytest
from cryptography.fernet import Fernet
from django.apps import apps

from connections import encryption
from hivehub.upkeep import sealed
from pipelines import shared
from pipelines.engine import presence
from pipelines.models import Variable
from tests.support.hub import cli, sql

FILL = """
    from pipelines import shared
    for n in range(5):
        shared.set_variable(f"v{n}", f"secret {n}", True, "tester")
"""
READ = "from pipelines.models import Variable; print(*(v.value[-1] for v in Variable.objects.all()))"
TOKENS = "from hivehub.upkeep import sealed; print(*(value.token for value in sealed.values()))"


def test_a_serving_hivehub_follows_a_rotation(hub, web, name):
    shared.set_variable(name, "swordfish", True, "tester")
    old = encryption.keys()[0]
    assert "anew" in cli("rotate-key").stdout and "1 older key(s) deleted" in cli("rotate-key", "--forget-old").stdout
    assert encryption.keys().count(old) == 0 and not presence.lacking(encryption.keys()[0], as_first=True)
    assert hub.value(sql(f"SELECT LENGTH('{{{{ var.{name} }}}}')")) == len("swordfish")
    assert not sealed.closed_to(encryption.cipher(encryption.keys()))


def test_no_token_hides_in_a_column_that_rotation_passes_by(hub):
    for model in apps.get_models():
        texts = (field.name for field in model._meta.fields if field.get_internal_type() in ("TextField", "CharField"))
        for column in (name for name in texts if not name.startswith(sealed.PREFIX)):
            assert not model.objects.filter(**{f"{column}__startswith": "gAAAAA"}).exists(), (model, column)


def test_a_secret_changed_meanwhile_is_not_overwritten(state, name):
    shared.set_variable(name, "old", True, "tester")
    id = Variable.objects.get(name=name).id
    [found] = (value for value in sealed.values() if (value.model, value.id) == (Variable, id))
    shared.set_variable(name, "new", True, "tester")
    assert not found.reseal(encryption.cipher(encryption.keys())) and Variable.objects.get(id=id).value == "new"


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
@pytest.mark.first_case
def test_a_killed_rotation_goes_on_with_the_same_key(new_home, kind):
    (home := new_home(kind)).python(
        FILL
        + """
    import os
    from hivehub.upkeep import rotation, sealed
    reseal, done = sealed.Sealed.reseal, []
    sealed.Sealed.reseal = lambda *both: os._exit(0) if len(done) == 2 else done.append(reseal(*both)) or 1
    rotation.rotate("tester")
    """
    )
    new, _ = keys = home.keys["encryption_keys"]
    assert "still needed" in home.refusal("rotate-key", "--forget-old")
    home("rotate-key")
    assert home.keys["encryption_keys"] == keys
    assert home.python(READ, HIVEHUB_ENCRYPTION_KEYS=new) == "0 1 2 3 4"


def test_a_wrong_key_overwrites_nothing(new_home):
    before = (home := new_home()).python(f"{FILL}    {TOKENS}")
    right = (file := home.folder / "keys.json").read_text()
    file.write_text(wrong := json.dumps(home.keys | {"encryption_keys": [Fernet.generate_key().decode()]}))
    assert "keys.json" in home.refusal("rotate-key") and file.read_text() == wrong
    file.write_text(right)
    assert home.python(TOKENS) == before


def test_keys_from_the_environment_wait_for_every_process(new_home):
    old, new = Fernet.generate_key().decode(), cli("rotate-key", "--print-key").stdout.strip()
    (home := new_home(HIVEHUB_ENCRYPTION_KEYS=old)).python(FILL)
    assert "--print-key" in home.refusal("rotate-key")
    home.env["HIVEHUB_ENCRYPTION_KEYS"] = f"{new}, {old}"
    said = home.python(
        f"""
        from django.utils import timezone
        from connections.connectors.errors import Problem
        from hivehub.upkeep import rotation
        from pipelines.models.upkeep import Process
        now, rotation.PATIENCE_SECONDS = timezone.now(), 0
        prints = ["{encryption.fingerprint(old)}"]
        Process.objects.create(name="far:1", role="worker", key_fingerprints=prints, started_at=now, seen_at=now)
        try:
            rotation.rotate("tester")
        except Problem as problem:
            print(problem, Process.objects.all().delete())
        """
    )
    assert "not known to the worker at far:1" in said
    assert home.python(READ, HIVEHUB_ENCRYPTION_KEYS=old) == "0 1 2 3 4"
    home("rotate-key")
    assert home.python(READ, HIVEHUB_ENCRYPTION_KEYS=new) == "0 1 2 3 4"
