"""Signing in to an SSH server, and keeping the session for the next use."""

import io
import logging
from collections.abc import Callable
from contextlib import suppress

import paramiko
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from connections.connectors import network
from connections.connectors.errors import Problem, Transient
from connections.connectors.keeping import Shelf
from connections.connectors.ssh.login import SshLogin, fingerprint
from connections.connectors.stages import Stages

LOST = (paramiko.SSHException, OSError, EOFError)
WINDOW_BYTES = 8 << 20
_idle = Shelf(paramiko.Transport.close)

# It logs whatever a stranger sends.
logging.getLogger("paramiko").setLevel(logging.CRITICAL)


def sign_in(login: SshLogin, stages: Stages, may_pin: bool = False) -> paramiko.Transport:
    if not login.host_key and not may_pin:
        raise Problem(f"The host key of {login.described} is not known yet. Test that Connection, and check the key.")
    key = _private_key(login) if login.private_key else None
    transport = paramiko.Transport(
        network.dial(login, login.host, login.port, stages), default_window_size=WINDOW_BYTES
    )
    try:
        _check_host(transport, login, stages)
        stages.begin("Sign in").note = f"as {login.user}, with a {'key' if key else 'password'}"
        if key:
            transport.auth_publickey(login.user, key)
        else:
            transport.auth_password(login.user, login.password)
        if not transport.is_authenticated():
            raise Problem(f"{login.described} asks for a second factor. Use an account that needs only one.")
    except BaseException as error:
        was_active = transport.is_active()
        transport.close()
        raise _explain(error, login, was_active) from None
    transport.set_keepalive(30)
    return transport


def _check_host(transport: paramiko.Transport, login: SshLogin, stages: Stages) -> None:
    stage, options = stages.begin("Check the host key"), transport.get_security_options()
    pinned_type, _, pinned = login.host_key.rpartition(" ")
    family = pinned_type.replace("ssh-rsa", "rsa-")
    options.key_types = sorted(options.key_types, key=lambda name: not name.startswith(family))
    options.ciphers = sorted(options.ciphers, key=lambda name: "gcm" not in name)
    transport.banner_timeout = transport.handshake_timeout = network.CONNECT_SECONDS
    transport.start_client(timeout=network.CONNECT_SECONDS * 2)
    key = transport.get_remote_server_key()
    stage.note = shown = fingerprint(key.get_name(), key.asbytes())
    if not pinned:
        stage.note, stage.pinned = f"{shown}. It is pinned from now on.", {"host_key": shown}
    elif not shown.endswith(f" {pinned}"):
        raise Problem(
            f"{login.described} shows another host key than the pinned one, so nothing was sent to it. If its "
            "administrator confirms the new key, put it into the Connection.",
            f"Pinned: {login.host_key}\nShown: {shown}",
        )


def _explain(error: BaseException, login: SshLogin, was_active: bool) -> BaseException:
    if isinstance(error, paramiko.BadAuthenticationType):
        wanted = "a private key" if "publickey" in error.allowed_types else "a password"
        return Problem(f"{login.described} does not take this kind of login. Give {wanted}.")
    if isinstance(error, paramiko.AuthenticationException) and was_active:
        secret = "key" if login.private_key else "password"
        return Problem(f"{login.described} refused user “{login.user}”. Check the user and the {secret}.")
    if isinstance(error, paramiko.ssh_exception.IncompatiblePeer):
        return Problem(f"{login.described} offers only outdated ciphers or keys. Update its SSH server.", error)
    if isinstance(error, Exception) and not isinstance(error, Problem):
        where = network.address(login.host, login.port)
        return Transient(f"{where} accepted the connection but did not answer as an SSH server does. Check the port.")
    return error


def _private_key(login: SshLogin) -> paramiko.PKey:
    """By way of cryptography, which reads more formats than paramiko."""
    text = login.private_key.encode()
    load = serialization.load_ssh_private_key if b"OPENSSH" in text else serialization.load_pem_private_key
    for passphrase in (None, login.password.encode()):
        with suppress(ValueError, TypeError, UnsupportedAlgorithm, paramiko.SSHException):
            key = load(text, passphrase)
            kinds: dict[type, type[paramiko.PKey]] = {
                rsa.RSAPrivateKey: paramiko.RSAKey,
                ec.EllipticCurvePrivateKey: paramiko.ECDSAKey,
            }
            kind = next((kind for model, kind in kinds.items() if isinstance(key, model)), paramiko.Ed25519Key)
            form = (serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption())
            return kind.from_private_key(io.StringIO(key.private_bytes(*form).decode()))
    raise Problem(f"The private key of {login.described} cannot be read. Check it, and its passphrase in Password.")


def open_channel(login: SshLogin, opener: Callable[[paramiko.Transport], paramiko.Channel]) -> paramiko.Channel:
    """On a session that is its alone until `release`."""
    while True:
        kept = _idle.take(login.identity)
        with login.reaching():
            transport = kept or sign_in(login, Stages())
        try:
            return opener(transport)
        except paramiko.ChannelException:
            _idle.put(login.identity, transport)
            raise
        except LOST:
            was_active = transport.is_active()
            transport.close()
            if not kept:
                raise (TimeoutError if was_active else lost(login)) from None


def release(login: SshLogin, channel: paramiko.Channel) -> None:
    with suppress(*LOST):
        channel.close()
    if (transport := channel.get_transport()).is_active():
        _idle.put(login.identity, transport)


def lost(login: SshLogin) -> Transient:
    return Transient(f"The connection to {login.described} was lost. Check it, then try again.")
