from django.contrib.auth.models import AbstractUser
from django.db import models
from django.http import HttpRequest


class Role(models.IntegerChoices):
    """Each may do all that those before it may."""

    VIEWER = 1
    OPERATOR = 2
    EDITOR = 3
    ADMIN = 4


class User(AbstractUser):
    role = models.IntegerField(choices=Role, default=Role.VIEWER)

    def has_role(self, role: Role) -> bool:
        return self.is_active and self.role >= role


class AuditEvent(models.Model):
    """Who did what. Names are copied in, so that an event outlives what it speaks of."""

    at = models.DateTimeField(auto_now_add=True, db_index=True)
    actor = models.CharField(max_length=150)
    action = models.CharField(max_length=50)
    subject = models.TextField()

    def __str__(self) -> str:
        return f"{self.actor} {self.action} {self.subject}"


def audit(actor: str, action: str, subject: object) -> None:
    AuditEvent.objects.create(actor=actor, action=action, subject=str(subject))


def signed_in(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user
