"""The link that creates the first admin. It works only while there is none."""

from datetime import timedelta

from django.core import signing
from django.urls import reverse

from accounts.models import Role, User

LIFETIME = timedelta(hours=24)
_SALT = "first admin"


def is_missing() -> bool:
    return not User.objects.filter(role=Role.ADMIN).exists()


def link() -> str | None:
    return reverse("first-admin", args=[signing.dumps(1, salt=_SALT)]) if is_missing() else None


def is_valid(token: str) -> bool:
    try:
        signing.loads(token, salt=_SALT, max_age=LIFETIME)
    except signing.BadSignature:
        return False
    return is_missing()
