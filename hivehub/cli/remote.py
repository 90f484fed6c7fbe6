"""A HiveHub on another machine, reached through its API."""

import ipaddress
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote

from connections.connectors.errors import Problem, Transient
from hivehub.cli.hubs import Call, Hub

if TYPE_CHECKING:
    from urllib3 import PoolManager

    from connections.connectors.catalog import Result

CONNECT_SECONDS, ANSWER_SECONDS = 10, 600
# What a proxy answers while HiveHub restarts.
_PASSING = (502, 503, 504)


class Remote(Hub):
    pauses = 0.1, 1

    def __init__(self, address: str, token_file: Path | None, allow_http: bool) -> None:
        self._address = _checked(address, allow_http)
        self._token = _token(token_file)
        self._pool = _pool_for(self._address)

    def close(self) -> None:
        self._pool.clear()

    def send(self, call: Call) -> Any:
        import urllib3

        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        # Anything else is sent again only if it never left.
        again = 3 if call.method == "GET" or call.key else 0
        retries = urllib3.Retry(
            3,
            read=again,
            status=again,
            other=0,
            allowed_methods=None,
            status_forcelist=_PASSING,
            backoff_factor=0.3,
            raise_on_status=False,
            respect_retry_after_header=False,
        )
        try:
            response = self._pool.request(
                call.method,
                f"{self._address}/api/v1/{quote(call.path)}?{call.query_string}",
                body=call.content or None,
                headers=headers | ({"Idempotency-Key": call.key} if call.key else {}),
                retries=retries,
                redirect=False,
                timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=ANSWER_SECONDS),
            )
        except urllib3.exceptions.HTTPError as error:
            reason = getattr(error, "reason", None) or error
            if isinstance(reason, urllib3.exceptions.SSLError):
                remedy = "For an authority of your own, set SSL_CERT_FILE."
                raise Problem(f"TLS to {self._address} failed. {remedy}", reason) from None
            raise Transient(f"{self._address} did not answer. Check the address, and that it runs.", reason) from None
        return self._answer(response.status, response.data, response.get_redirect_location())

    def _answer(self, status: int, content: bytes, location: object) -> Any:
        if status == 204:
            return None
        if location:
            raise Problem(
                f"{self._address} redirects to {location}, where the token is not sent. Give HiveHub's own address."
            )
        with suppress(ValueError, KeyError, TypeError):
            if status == 200:
                return json.loads(content)
            raise Problem(str(json.loads(content)["error"]))
        if status >= 500:
            kind = Transient if status in _PASSING else Problem
            raise kind(f"{self._address} answered with error {status}. Its log has the cause.")
        raise Problem(f"{self._address} did not answer as HiveHub's API does (status {status}). Check the address.")

    @contextmanager
    def query(self, connection: str, sql: str) -> Iterator[Result]:
        from connections.connectors.catalog import Column, Result

        found = self.job("query", connection=connection, sql=sql)
        yield Result([Column(column["name"], column["type"]) for column in found["columns"]], found["rows"])


def _pool_for(address: str) -> PoolManager:
    from urllib.request import getproxies, proxy_bypass

    import urllib3

    url = urllib3.util.parse_url(address)
    if _is_loopback(url.host) or proxy_bypass(url.netloc or "") or not (given := getproxies().get(url.scheme or "")):
        return urllib3.PoolManager()
    try:
        proxy = urllib3.util.parse_url(given if "://" in given else f"http://{given}")
        login = urllib3.make_headers(proxy_basic_auth=proxy.auth and unquote(proxy.auth))
        return urllib3.ProxyManager(proxy._replace(auth=None).url, proxy_headers=login)
    except ValueError:
        raise Problem("The environment names a proxy that is no http:// or https:// address. Correct it.") from None


def _is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address((host or "").strip("[]")).is_loopback
    except ValueError:
        return False


def _checked(address: str, allow_http: bool) -> str:
    from urllib3.exceptions import LocationParseError
    from urllib3.util import parse_url

    try:
        url = parse_url(address.strip() if "://" in address else f"https://{address.strip()}")
    except LocationParseError:
        url = parse_url("")
    if url.scheme not in ("http", "https") or not url.host or url.auth or url.query or url.fragment:
        raise Problem("Give the remote HiveHub's address alone, as in https://hivehub.example.com.")
    if url.scheme == "http" and not (allow_http or _is_loopback(url.host)):
        raise Problem("Over http, the network could read the token. Use https, or accept that with --allow-http.")
    return re.sub(r"(/api(/v1)?)?/*$", "", url.url, count=1)


def _token(file: Path | None) -> str:
    token = (file.read_text("utf-8-sig", "replace") if file else os.environ.get("HIVEHUB_TOKEN", "")).strip()
    if not token:
        raise Problem("A remote HiveHub needs your API token. Put it in HIVEHUB_TOKEN, or in a file for --token-file.")
    if not re.fullmatch(r"[!-~]{1,500}", token):
        raise Problem("That is no API token. Give the token alone, on one line.")
    return token
