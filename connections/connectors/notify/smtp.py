"""The mail server Connector."""

import smtplib
import socket
import ssl
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from connections.connectors import network
from connections.connectors.base import Connector, Host, Password, Port, Traits, Tunnel, matching
from connections.connectors.errors import Problem, Transient
from connections.connectors.stages import Stages
from connections.connectors.uris import Uri, is_true

SEND_SECONDS = 60
ADDRESS_PATTERN = r"[A-Za-z0-9.!#$%&'*+/=?^_`{|}~-]{1,64}@[A-Za-z0-9.-]{1,253}"
check_address: AfterValidator = matching(ADDRESS_PATTERN, "Give plain addresses, such as data@example.com.")
SECURITY = {
    "starttls": "STARTTLS (usually port 587)",
    "tls": "TLS (usually port 465)",
    "none": "Not encrypted",
}


class Smtp(Connector):
    kind = "smtp"
    label = "Mail server"
    summary = "Sends the mail of email Steps and alerts."
    icon = "mail"
    rank = 6
    schemes = ("smtp", "smtps")
    example_uri = "smtp://user:password@host:587?from_email=hivehub@example.com"

    host: Host
    port: Port = 587
    user: Annotated[
        str,
        Field(title="User"),
        matching(r"[ -~]{0,254}", "Give a user name in ASCII."),
        Traits(guards_secret=True),
    ] = ""
    password: Password = ""
    sender: Annotated[str, Field(title="From address"), check_address] = "hivehub@localhost"
    security: Annotated[
        Literal["starttls", "tls", "none"],
        Field(title="Encryption"),
        Traits(guards_secret=True, choices=SECURITY),
    ] = "starttls"
    tunnel: Annotated[Tunnel, Traits(rare=True)] = ""

    @classmethod
    def settings_from(cls, uri: Uri) -> dict[str, Any]:
        login = uri.login()
        del login["database"]
        is_tls = uri.scheme == "smtps" or login["port"] == 465
        uri.take("disable_ssl")
        # Without a password to protect, a relay on another port than 587 is taken as it usually is.
        is_relay = not login["password"] and login["port"] not in (None, 587)
        usual = "tls" if is_tls else "none" if is_true(uri.take("disable_tls")) or is_relay else "starttls"
        return login | {
            "port": login["port"] or (465 if is_tls else 587),
            "sender": uri.take("from_email", "sender", "from"),
            "security": uri.take("security").lower() or usual,
        }

    @property
    def address(self) -> str:
        return network.address(self.host, self.port)

    def test(self, stages: Stages) -> None:
        with self._open(stages) as client:
            stages.begin("Offer the sender").note = self.sender
            code, reply = client.mail(self.sender)
            if code != 250:
                raise smtplib.SMTPSenderRefused(code, reply, self.sender)

    def send(self, message: EmailMessage, to: Sequence[str]) -> None:
        message["From"], message["To"], message["Date"] = self.sender, ", ".join(to), formatdate(localtime=True)
        message["Message-ID"] = make_msgid(domain=self.sender.partition("@")[2])
        with self._open(Stages()) as client:
            if refused := client.send_message(message, self.sender, list(to)):
                raise Problem(f"{self.described} refused {', '.join(refused)}; the others got the mail. Check them.")

    @contextmanager
    def _open(self, stages: Stages) -> Iterator[smtplib.SMTP]:
        with self.reaching():
            sock = network.dial(self, self.host, self.port, stages)
        with closing(sock), closing(_Client(self, sock)) as client, self._explaining():
            stages.begin("Greet")
            client.connect(self.host, self.port)
            if self.security == "starttls":
                stages.begin("Agree on TLS")
                client.starttls(context=ssl.create_default_context())
            client.ehlo_or_helo_if_needed()
            if self.password:
                stages.begin("Sign in")
                client.login(self.user, self.password)
            if client.sock:
                client.sock.settimeout(SEND_SECONDS)
            yield client

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        server = self.described
        try:
            yield
        except smtplib.SMTPAuthenticationError, UnicodeEncodeError:
            raise Problem(f"{server} refused user “{self.user}”. Check the user and password.") from None
        except smtplib.SMTPNotSupportedError as error:
            raise Problem(f"{server} does not offer this encryption or login. Choose another.", error) from None
        except (smtplib.SMTPSenderRefused, smtplib.SMTPRecipientsRefused, smtplib.SMTPDataError) as error:
            raise Problem(f"{server} refused the mail. Check its addresses and size.", error) from None
        except ssl.SSLCertVerificationError as error:
            remedy = "Add its authority to this machine's."
            raise Problem(f"The certificate of {server} is not trusted. {remedy}", error.verify_message) from None
        except OSError:
            raise Transient(
                f"{self.address} did not answer as a mail server does. Check the port and the encryption."
            ) from None


class _Client(smtplib.SMTP):
    """Speaks over a socket that is already connected."""

    def __init__(self, connector: Smtp, sock: socket.socket) -> None:
        super().__init__(local_hostname=socket.gethostname())
        self._host, self._is_tls, self._connected = connector.host, connector.security == "tls", sock

    def _get_socket(self, host: str, port: int, timeout: float) -> socket.socket:
        if not self._is_tls:
            return self._connected
        return ssl.create_default_context().wrap_socket(self._connected, server_hostname=host)
