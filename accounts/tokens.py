"""Personal API tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from accounts.models import Token, User, audit

PREFIX = "hivehub_"
# Noting every use would make each read of the API a write.
USE_NOTED_EVERY = timedelta(minutes=1)


def _digest(secret: str) -> str:
    """256 random bits need no salt and no slow hash."""
    return hashlib.sha256(secret.encode()).hexdigest()


@transaction.atomic
def create(user: User, name: str, actor: str, days: int | None = None) -> str:
    """Returns the token, which can never be shown again."""
    secret = PREFIX + secrets.token_urlsafe(32)
    expires_at = timezone.now() + timedelta(days=days) if days else None
    user.tokens.create(name=name, digest=_digest(secret), expires_at=expires_at)
    audit(actor, "created a token", f"{name} of {user}")
    return secret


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
