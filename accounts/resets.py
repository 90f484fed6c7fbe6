"""Links with which a user chooses a password. One works once, for a day."""

from django.contrib.auth.tokens import default_token_generator
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from accounts import people
from accounts.models import User, audit


def link(user: User, actor: str) -> str:
    """Returns its path."""
    people.check_has_own_password(user)
    if not user.is_active:
        raise ValidationError(f"“{user}” is deactivated. Activate the user first.")
    audit(actor, "made a password link", user)
    who = urlsafe_base64_encode(str(user.id).encode())
    return reverse("password-reset", args=[who, default_token_generator.make_token(user)])
