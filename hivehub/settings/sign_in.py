"""Who may sign in, and how. docs/people.md describes these settings."""

from hivehub.settings.environment import env

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "overview"
SESSION_COOKIE_AGE = round(env.float("HIVEHUB_SESSION_HOURS", 24) * 3600)
PASSWORD_RESET_TIMEOUT = 24 * 3600
RESET_MAIL_URI = env.str("HIVEHUB_RESET_MAIL", "")

# By role, the groups of the directory or provider that have it.
ROLE_GROUPS = {
    "viewer": env.list("HIVEHUB_VIEWER_GROUPS", default=[]),
    "operator": env.list("HIVEHUB_OPERATOR_GROUPS", default=[]),
    "editor": env.list("HIVEHUB_EDITOR_GROUPS", default=[]),
    "admin": env.list("HIVEHUB_ADMIN_GROUPS", default=[]),
}

LDAP_URL = env.str("HIVEHUB_LDAP_URL", "").strip()
LDAP_BASE = env.str("HIVEHUB_LDAP_BASE", "")
LDAP_BIND_DN = env.str("HIVEHUB_LDAP_BIND_DN", "")
LDAP_BIND_PASSWORD = env.str("HIVEHUB_LDAP_BIND_PASSWORD", "")
LDAP_STARTTLS = env.bool("HIVEHUB_LDAP_STARTTLS", True)
LDAP_AUTHORITY = env.str("HIVEHUB_LDAP_AUTHORITY", "")
LDAP_NAME_ATTRIBUTE = env.str("HIVEHUB_LDAP_NAME_ATTRIBUTE", "uid")
LDAP_GROUP_BASE = env.str("HIVEHUB_LDAP_GROUP_BASE", "")
LDAP_MEMBER_ATTRIBUTE = env.str("HIVEHUB_LDAP_MEMBER_ATTRIBUTE", "member")

OIDC_ISSUER = env.str("HIVEHUB_OIDC_ISSUER", "").strip()
OIDC_CLIENT_ID = env.str("HIVEHUB_OIDC_CLIENT_ID", "")
OIDC_CLIENT_SECRET = env.str("HIVEHUB_OIDC_CLIENT_SECRET", "")
OIDC_LABEL = env.str("HIVEHUB_OIDC_LABEL", "single sign-on")
OIDC_SCOPES = env.str("HIVEHUB_OIDC_SCOPES", "openid profile email")
OIDC_NAME_CLAIM = env.str("HIVEHUB_OIDC_NAME_CLAIM", "preferred_username")
OIDC_GROUPS_CLAIM = env.str("HIVEHUB_OIDC_GROUPS_CLAIM", "groups")
