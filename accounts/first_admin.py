"""The link that creates the first admin. It works only while there is no user."""

from datetime import timedelta

from django.core import signing
from django.urls import reverse

from accounts.models import User

LIFETIME = timedelta(hours=24)
_SALT = "first admin"


def link() -> str | None:
    return None if User.objects.exists() else reverse("first-admin", args=[signing.dumps(1, salt=_SALT)])


def is_valid(token: str) -> bool:
    try:
        signing.loads(token, salt=_SALT, max_age=LIFETIME)
    except signing.BadSignature:
        return False
    return not User.objects.exists()
