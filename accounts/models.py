from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

from django.contrib.auth import models as auth
from django.db import models
from django.db.models.functions import Lower
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

# By field, its value before and after.
type Changes = Mapping[str, tuple[object, object]]


class Role(models.IntegerChoices):
    """Each may do all that those before it may."""

    VIEWER = 1
    OPERATOR = 2
    EDITOR = 3
    ADMIN = 4

    @property
    def described(self) -> str:
        return {
            Role.VIEWER: "Looks at Pipelines, Runs and logs, and changes nothing.",
            Role.OPERATOR: "Also runs, pauses, cancels and retries.",
            Role.EDITOR: "Also edits Pipelines and Connections, browses and uses the console.",
            Role.ADMIN: "Also manages people and settings, and whatever reaches the workers themselves.",
        }[self]


class Origin(models.TextChoices):
    """Who vouches for a user at sign-in."""

    PASSWORD = "password", "Password"
    LDAP = "ldap", "LDAP"
    OIDC = "oidc", "Single sign-on"


class UserManager(auth.UserManager["User"]):
    use_in_migrations = False

    def get_by_natural_key(self, username: str | None) -> User:
        return self.get(username__iexact=username)

    def create_superuser(
        self, username: str, email: str | None = None, password: str | None = None, **more: Any
    ) -> User:
        return self.create_user(username, email, password, **more | {"role": Role.ADMIN})


class User(auth.AbstractUser):
    """Never renamed or deleted, since versions, Runs and the audit log know people by name."""

    role = models.IntegerField(choices=Role, default=Role.VIEWER)
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.PASSWORD)
    # The provider's own id, which stays when a name is changed or given to someone else.
    subject = models.TextField(blank=True)

    objects: ClassVar[UserManager] = UserManager()

    class Meta:
        ordering = [Lower("username")]
        constraints = [models.UniqueConstraint(Lower("username"), name="one_user_per_name")]

    def get_absolute_url(self) -> str:
        return reverse("user", args=[self.id])

    def has_role(self, role: Role) -> bool:
        return self.is_active and self.role >= role

    @property
    def is_operator(self) -> bool:
        return self.has_role(Role.OPERATOR)

    @property
    def is_editor(self) -> bool:
        return self.has_role(Role.EDITOR)

    @property
    def is_admin(self) -> bool:
        return self.has_role(Role.ADMIN)

    @cached_property
    def group_names(self) -> list[str]:
        return sorted(group.name for group in self.groups.all())


class Token(models.Model):
    """Lets a program act as its user. Only a digest is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True)
    used_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @property
    def has_expired(self) -> bool:
        return bool(self.expires_at and self.expires_at <= timezone.now())


class SignInAttempt(models.Model):
    """One that failed, or is still being checked."""

    name_key = models.CharField(max_length=64, db_index=True)
    address = models.CharField(max_length=100, db_index=True)
    at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"attempt from {self.address}"


class AuditEventQuerySet(models.QuerySet["AuditEvent"]):
    def matching(self, actor: str, action: str, subject: str) -> AuditEventQuerySet:
        """An empty one matches all."""
        conditions = {"actor": actor, "action": action, "subject__icontains": subject.strip()}
        return self.filter(**{name: value for name, value in conditions.items() if value}).order_by("-id")


class AuditEvent(models.Model):
    """Who did what. Names are copied in, so that an event outlives what it speaks of."""

    at = models.DateTimeField(auto_now_add=True, db_index=True)
    actor = models.CharField(max_length=150, db_index=True)
    action = models.CharField(max_length=50, db_index=True)
    subject = models.TextField()
    # Rows of field, before and after.
    changes = models.JSONField(default=list)

    objects = AuditEventQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.actor} {self.action} {self.subject}"


def audit(actor: str, action: str, subject: object, changes: Changes | None = None) -> None:
    """Fields that stayed the same are left out. For a secret, give ("", "changed")."""
    rows = [[name, _shown(before), _shown(after)] for name, (before, after) in (changes or {}).items()]
    rows = [row for row in rows if row[1] != row[2]]
    AuditEvent.objects.create(actor=actor, action=action, subject=str(subject), changes=rows)


def compared(before: Mapping[str, object], after: Mapping[str, object]) -> dict[str, tuple[object, object]]:
    return {name: (before.get(name), after.get(name)) for name in {**before, **after}}


def _shown(value: object) -> str:
    if isinstance(value, dict):
        value = [f"{key}={item}" for key, item in value.items()]
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)


def signed_in(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user


def user_behind(actor: str) -> User | None:
    """None for the command line and HiveHub itself, whose names hold a space and so are no user's."""
    return User.objects.filter(username=actor).first()
