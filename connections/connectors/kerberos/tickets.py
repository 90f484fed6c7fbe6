"""A login's tickets, in a cache of its own, so that logins never meet."""

import base64
import os
import re
import secrets
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gssapi

from connections.connectors import network
from connections.connectors.errors import Problem, Transient
from connections.connectors.keeping import Shared
from connections.connectors.stages import Stages

if TYPE_CHECKING:
    from connections.connectors.kerberos.connector import Kerberos

_RENEW = "Run kinit again as the worker's user, or use a Kerberos login with a keytab, which renews itself."
_ADVICE = {
    "expired": f"The Kerberos ticket of {{who}} has expired. {_RENEW}",
    "Server .*not found": "The KDC does not know “{service}”. Correct the server's principal or host name.",
    "Client .*not found": "The KDC does not know {who}. Check the principal and the letter case of its realm.",
    "Cannot contact any KDC": "No KDC answered for {who}. Check the KDC's host, and any firewall in between.",
    "Cannot find KDC": "The worker knows no KDC for that realm. Fill in the KDC of the Kerberos login.",
    "Clock skew": "The clocks of the worker and the KDC differ by minutes. Set them right.",
    "Preauthentication failed|Password incorrect": "The keytab of {who} is out of date. Export it again.",
}
_shared = Shared["Tickets"]()
# The library takes its settings from the environment, which all threads share.
_settings_lock = threading.RLock()


def tickets_of(login: Kerberos) -> Tickets:
    return _shared.get(login.identity, lambda: Tickets(login))


class Tickets:
    def __init__(self, login: Kerberos) -> None:
        self._login = login
        self._credentials: Any = None
        self._renew_at = 0.0

    def report(self, stages: Stages, is_fresh: bool = False) -> None:
        stage = stages.begin("Get a Kerberos ticket")
        with self._asking():
            credentials = self._current(is_fresh)
            stage.note = f"{credentials.name}, good for {credentials.lifetime / 3600:.1f} h"

    def realm(self) -> str:
        with self._asking():
            return str(self._current().name).rpartition("@")[2]

    def greet(self, service: str) -> tuple[Any, bytes]:
        """A security context, and its first token."""
        if "@" in service:
            name = gssapi.Name(service, gssapi.NameType.kerberos_principal)
        else:
            name = gssapi.Name(service.replace("/", "@"), gssapi.NameType.hostbased_service)
        with self._asking(service):
            context = gssapi.SecurityContext(name=name, creds=self._current(), mech=gssapi.MechType.kerberos)
            return context, context.step()

    def negotiate(self, service: str) -> str:
        """An Authorization header. A server takes each only once."""
        return f"Negotiate {base64.b64encode(self.greet(service)[1]).decode()}"

    def as_file(self) -> bytes:
        """For another program. Unlike the keytab, it expires."""
        with self._asking(), tempfile.TemporaryDirectory(prefix="hivehub-") as folder:
            path = Path(folder, "ticket")
            self._current(is_fresh=True).store({"ccache": f"FILE:{path}"}, usage="initiate", overwrite=True)
            return path.read_bytes()

    @contextmanager
    def settings(self, is_for_worker: bool = True) -> Iterator[str]:
        """A krb5.conf that leads to the login's KDC, if it names one."""
        login = self._login
        realm, hosts = login.principal.rpartition("@")[2], network.hosts_in(login.kdc) if login.kdc else []
        with ExitStack() as stack:
            if login.tunnel and is_for_worker:
                openers = [partial(network.dial, login, *host, Stages()) for host in hosts]
                hosts = [("127.0.0.1", stack.enter_context(network.forwarded(opener))) for opener in openers]
            kdcs = "".join(f"kdc = {network.address(*host)}\n" for host in hosts)
            yield kdcs and (
                f"[libdefaults]\ndefault_realm = {realm}\nudp_preference_limit = 1\nrdns = false\n"
                f"dns_canonicalize_hostname = false\n[realms]\n{realm} = {{\n{kdcs}}}\n"
            )

    def _current(self, is_fresh: bool = False) -> Any:
        login = self._login
        name = gssapi.Name(login.principal, gssapi.NameType.kerberos_principal) if login.principal else None
        if not login.keytab:
            credentials = gssapi.Credentials(name=name, usage="initiate", mechs=[gssapi.MechType.kerberos])
            if not credentials.lifetime:
                raise Problem(_ADVICE["expired"].format(who=self._who))
            return credentials
        if is_fresh or time.time() >= self._renew_at:
            with tempfile.NamedTemporaryFile() as keytab:
                keytab.write(base64.b64decode(login.keytab))
                keytab.flush()
                store = {"client_keytab": keytab.name, "ccache": f"MEMORY:{secrets.token_hex(8)}"}
                self._credentials = gssapi.Credentials(
                    name=name, usage="initiate", store=store, mechs=[gssapi.MechType.kerberos]
                )
                self._renew_at = time.time() + self._credentials.lifetime / 2
        return self._credentials

    @property
    def _who(self) -> str:
        return f"“{self._login.principal}”" if self._login.principal else "the worker's user"

    @contextmanager
    def _asking(self, service: str = "") -> Iterator[None]:
        with _settings_lock, self.settings() as own, tempfile.NamedTemporaryFile("w") as file:
            usual = os.environ.get("KRB5_CONFIG", "/etc/krb5.conf")
            file.write(own)
            file.flush()
            os.environ["KRB5_CONFIG"] = f"{file.name}:{usual}"
            try:
                yield
            except gssapi.exceptions.GSSError as error:
                raise self._explain(str(error), service) from None
            finally:
                os.environ["KRB5_CONFIG"] = usual

    def _explain(self, reason: str, service: str) -> Problem:
        detail = reason.rpartition("): ")[2] if "Minor" in reason else reason
        for pattern, advice in _ADVICE.items():
            if re.search(pattern, reason):
                kind = Transient if "contact" in pattern else Problem
                return kind(advice.format(who=self._who, service=service), detail)
        if self._login.keytab:
            return Problem(f"The keytab holds no usable key for {self._who}. Check it with klist -k.", detail)
        return Problem(f"The worker has no Kerberos ticket for {self._who}. {_RENEW}", detail)
