"""Checks a password against LDAP. This needs the `ldap` extra."""

import ssl
from typing import Any

import ldap
from django.conf import settings
from django.core.exceptions import ValidationError
from django_auth_ldap import backend, config

from accounts import providers
from accounts.models import Origin, User

TIMEOUT_SECONDS = 10


class Directory(backend.LDAPBackend):
    def __init__(self) -> None:
        member = settings.LDAP_MEMBER_ATTRIBUTE
        self.default_settings = {
            "SERVER_URI": settings.LDAP_URL,
            "START_TLS": settings.LDAP_STARTTLS and not settings.LDAP_URL.lower().startswith("ldaps:"),
            "CONNECTION_OPTIONS": _options(),
            "BIND_DN": settings.LDAP_BIND_DN,
            "BIND_PASSWORD": settings.LDAP_BIND_PASSWORD,
            "USER_SEARCH": _under(settings.LDAP_BASE, f"({settings.LDAP_NAME_ATTRIBUTE}=%(user)s)"),
            "GROUP_SEARCH": _under(settings.LDAP_GROUP_BASE or settings.LDAP_BASE, "(cn=*)", ["cn"]),
            "GROUP_TYPE": config.PosixGroupType()
            if member.lower() == "memberuid"
            else config.MemberDNGroupType(member),
            "ALWAYS_UPDATE_USER": False,
        }

    def get_or_build_user(self, username: str, ldap_user: Any) -> tuple[User, bool]:
        identity = providers.Identity(
            Origin.LDAP,
            # As the directory spells it, since it takes several spellings for one.
            name=ldap_user.attrs.get(settings.LDAP_NAME_ATTRIBUTE, [username])[0],
            email=ldap_user.attrs.get("mail", [""])[0],
            groups=ldap_user.group_names if providers.decide_roles() else (),
        )
        return providers.admit(identity), False


def _under(base: str, condition: str, attributes: list[str] | None = None) -> config.LDAPSearch:
    return config.LDAPSearch(base, ldap.SCOPE_SUBTREE, condition, attributes)


def _options() -> dict[int, Any]:
    return {
        ldap.OPT_NETWORK_TIMEOUT: TIMEOUT_SECONDS,
        ldap.OPT_TIMEOUT: TIMEOUT_SECONDS,
        ldap.OPT_REFERRALS: 0,
        ldap.OPT_X_TLS_REQUIRE_CERT: ldap.OPT_X_TLS_DEMAND,
        ldap.OPT_X_TLS_CACERTFILE: settings.LDAP_AUTHORITY or ssl.get_default_verify_paths().cafile or "",
        # Last, since it puts those before it into effect.
        ldap.OPT_X_TLS_NEWCTX: 0,
    }


def _explain(exception: Exception, **signal: Any) -> None:
    """Left alone, the library reports a directory that is down as a wrong password."""
    raise ValidationError(
        "HiveHub could not ask the LDAP directory. Ask an admin to check its settings; the log has the cause."
    ) from exception


backend.ldap_error.connect(_explain, sender=Directory)
