"""Single sign-on with OpenID Connect: the code flow, with PKCE."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.django_client import OAuth
from django.conf import settings
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from joserfc.errors import JoseError
from requests import RequestException

from accounts import providers
from accounts.models import Origin, User

TIMEOUT_SECONDS = 10

logger = logging.getLogger(__name__)


def _provider() -> Any:
    issuer = urlsplit(settings.OIDC_ISSUER)
    if issuer.scheme != "https" and issuer.hostname not in ("127.0.0.1", "::1", "localhost"):
        raise ValidationError("HIVEHUB_OIDC_ISSUER must start with https://. Ask an admin to correct it.")
    return OAuth().register(
        "provider",
        client_id=settings.OIDC_CLIENT_ID,
        client_secret=settings.OIDC_CLIENT_SECRET or None,
        server_metadata_url=f"{settings.OIDC_ISSUER.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": " ".join(dict.fromkeys(["openid", *settings.OIDC_SCOPES.replace(",", " ").split()])),
            "code_challenge_method": "S256",
            "default_timeout": TIMEOUT_SECONDS,
        },
    )


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except (AuthlibBaseError, JoseError, RequestException) as error:
        logger.warning("Single sign-on failed: %r", error)
        raise ValidationError(
            "Single sign-on did not succeed. Try again, or ask an admin; the log has the cause."
        ) from None


def leave(request: HttpRequest) -> HttpResponse:
    path = reverse("oidc-return")
    back = settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
    with _explaining():
        return _provider().authorize_redirect(request, back)


def returning_user(request: HttpRequest) -> User:
    with _explaining():
        provider = _provider()
        token = provider.authorize_access_token(request)
        if not (claims := token.get("userinfo")) or "id_token" not in token:
            raise AuthlibBaseError("The provider sent no ID token.")
        # Some providers put no more than the subject into the ID token.
        wanted = {settings.OIDC_NAME_CLAIM, settings.OIDC_GROUPS_CLAIM, "email"}
        if wanted - set(claims) and provider.load_server_metadata().get("userinfo_endpoint"):
            claims = provider.userinfo(token=token) | claims
    return providers.admit(_identity(claims))


def _identity(claims: dict[str, Any]) -> providers.Identity:
    if claims.get("email_verified") in (False, "false"):
        claims = claims | {"email": ""}
    if not (name := claims.get(settings.OIDC_NAME_CLAIM)):
        raise ValidationError(
            f"The provider gave no “{settings.OIDC_NAME_CLAIM}”, or has not verified it. "
            "Ask an admin to check HIVEHUB_OIDC_NAME_CLAIM and HIVEHUB_OIDC_SCOPES."
        )
    groups = claims.get(settings.OIDC_GROUPS_CLAIM) or []
    return providers.Identity(
        Origin.OIDC,
        name=str(name).strip(),
        email=str(claims.get("email") or ""),
        groups=[str(group) for group in (groups if isinstance(groups, list) else [groups])],
        subject=f"{claims['iss']} {claims['sub']}",
    )
