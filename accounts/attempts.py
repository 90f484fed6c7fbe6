"""Limits how often a password can be guessed. Counts are in the database, so every web process shares them."""

import math
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.models import SignInAttempt

WINDOW = timedelta(minutes=15)
# The first is low. The others are high, so that nobody is easily locked out by someone else's mistakes.
MOST_FOR_A_NAME_AT_AN_ADDRESS = 5
MOST_FOR_A_NAME = 50
MOST_FOR_AN_ADDRESS = 100


def _key(name: str) -> str:
    """People do type their password as the name."""
    return salted_hmac("sign-in", name.strip().casefold(), algorithm="sha256").hexdigest()


def count(name: str, address: str) -> None:
    """Called before the password is looked at, so that guesses made all at once are counted too."""
    now = timezone.now()
    SignInAttempt.objects.filter(at__lte=now - WINDOW).delete()
    attempt = SignInAttempt.objects.create(name_key=_key(name), address=address[:100], at=now)
    others = SignInAttempt.objects.exclude(id=attempt.id).order_by("-at").values_list("at", flat=True)
    limits = [
        (others.filter(name_key=attempt.name_key, address=attempt.address), MOST_FOR_A_NAME_AT_AN_ADDRESS),
        (others.filter(name_key=attempt.name_key), MOST_FOR_A_NAME),
        (others.filter(address=attempt.address), MOST_FOR_AN_ADDRESS),
    ]
    if blocking := [at for times, most in limits for at in times[most - 1 : most]]:
        attempt.delete()
        minutes = math.ceil((max(blocking) + WINDOW - now) / timedelta(minutes=1))
        raise ValidationError(f"There were too many attempts. Try again in {minutes} min, or ask an admin.")


def forgive(name: str, address: str | None = None) -> None:
    """Without an address, at all of them."""
    attempts = SignInAttempt.objects.filter(name_key=_key(name))
    (attempts if address is None else attempts.filter(address=address[:100])).delete()
