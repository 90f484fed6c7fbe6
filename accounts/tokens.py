"""Personal API tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import Token, User, audit

PREFIX = "hivehub_"
LONGEST_NAME = 100
USUAL_DAYS, MOST_DAYS = 90, 3650
# Noting every use would make each read of the API a write.
USE_NOTED_EVERY = timedelta(minutes=1)


def _digest(secret: str) -> str:
    """256 random bits need no salt and no slow hash."""
    return hashlib.sha256(secret.encode()).hexdigest()


@transaction.atomic
def create(user: User, name: str, actor: str, days: int | None = None) -> str:
    """Returns the token, which can never be shown again. Without `days` it does not expire."""
    if not 0 < len(name := name.strip()) <= LONGEST_NAME or not name.isprintable():
        raise ValidationError(f"Give the token a name of up to {LONGEST_NAME} characters.")
    if user.tokens.filter(name__iexact=name).exists():
        raise ValidationError(f"{user} already has a token “{name}”. Revoke it, or choose another name.")
    if not 0 <= (days or 0) <= MOST_DAYS:
        raise ValidationError(f"Give up to {MOST_DAYS:,} days, or 0 for a token that does not expire.")
    secret = PREFIX + secrets.token_urlsafe(32)
    expires_at = timezone.now() + timedelta(days=days) if days else None
    user.tokens.create(name=name, digest=_digest(secret), expires_at=expires_at)
    audit(actor, "created a token", f"{name} of {user}")
    return secret


def managed_by(user: User) -> QuerySet[Token]:
    return Token.objects.all() if user.is_admin else user.tokens.all()


@transaction.atomic
def revoke(token: Token, actor: str) -> None:
    audit(actor, "revoked a token", f"{token} of {token.user}")
    token.delete()


def user_of(secret: str) -> User | None:
    """None for a token that is unknown, revoked or expired, or whose user is deactivated."""
    token = Token.objects.select_related("user").filter(digest=_digest(secret.strip()), user__is_active=True).first()
    if not token or token.has_expired:
        return None
    now = timezone.now()
    if not token.used_at or now - token.used_at > USE_NOTED_EVERY:
        Token.objects.filter(id=token.id).update(used_at=now)
    return token.user
