"""Homes that share a database must share its keys, or each would store what the others cannot read."""

from django.conf import settings
from django.db import transaction

from connections import encryption
from connections.connectors.errors import Problem
from hivehub.home import home
from pipelines.models import Installation


def refuse_other_encryption_keys() -> None:
    if not Installation.own().sealed_key_check:
        Installation.objects.filter(sealed_key_check="").update(sealed_key_check=encryption.seal_json(""))
    _signer()


@transaction.atomic
def refuse_other_secret_key() -> None:
    """Only web servers sign anything, so only they need it."""
    own = encryption.fingerprint(settings.SECRET_KEY)
    refuse_other_encryption_keys()
    if not (known := _signer()):
        Installation.objects.update(sealed_key_check=encryption.seal_json(own))
    elif known != own:
        raise Problem(
            f"The secret key of {home()} is not the one that this database's web servers sign with, so people would "
            "be signed out at random. Copy keys.json from the first home, or give each the same HIVEHUB_SECRET_KEY. "
            "If you meant to change it, run `hivehub adopt-keys`."
        )


def adopt() -> None:
    """Make this home's keys the database's."""
    Installation.objects.filter(id=Installation.own().id).update(sealed_key_check=encryption.seal_json(""))


def _signer() -> str:
    """The fingerprint of the secret key, once a web server has started."""
    encryption.cipher(encryption.keys())  # a malformed key has a message of its own
    try:
        return encryption.unseal_json(Installation.own().sealed_key_check)
    except Problem:
        raise Problem(
            f"The keys of {home()} are not those of this database. Copy keys.json from the home that used it first, "
            "or give each the same HIVEHUB_ENCRYPTION_KEYS. If they are lost for good, run `hivehub adopt-keys`, "
            "and type each secret again."
        ) from None
