"""Runs a script on an SSH server. It is on no command line there, and does not outlive the connection."""

import shlex
from collections.abc import Callable
from select import select

import paramiko

from connections.connectors import network
from connections.connectors.children import STOP_SECONDS
from connections.connectors.errors import Problem, Unanswered
from connections.connectors.ssh import sessions
from connections.connectors.ssh.login import SshLogin

# The script arrives on stdin. When stdin ends, by a cancel or a dead worker, the session's processes are stopped.
_WRAPPER = (
    "script=$(head -c {size}); exec 3<&0; "
    '(read _ <&3; trap "" TERM; kill -TERM 0; sleep {grace}; kill -KILL 0) >/dev/null 2>&1 & watcher=$!; '
    'printf "%s\\n" "$script" | {shell} /dev/fd/4 4<&0 </dev/null 3<&-; '
    "status=$?; kill $watcher; exit $status"
)
Sink = Callable[[bytes], object]


def run(login: SshLogin, script: str, stdout: Sink, stderr: Sink, check: Callable[[], None], shell: str = "") -> int:
    """In the user's own shell, unless one is named. Returns its exit status."""
    content = script.encode()
    wrapper = _WRAPPER.format(size=len(content), grace=STOP_SECONDS, shell=shell or '"${SHELL:-sh}"')
    try:
        channel = sessions.open_channel(login, lambda session: session.open_session(timeout=network.CONNECT_SECONDS))
    except paramiko.ChannelException, TimeoutError:
        raise Problem(f"{login.described} lets this user run no commands. Ask for a shell there.") from None
    try:
        channel.exec_command(f"exec sh -c {shlex.quote(wrapper)}")
        channel.sendall(content)
        while True:
            is_over = channel.exit_status_ready() and (channel.eof_received or channel.closed)
            is_quiet = not channel.recv_ready() and not channel.recv_stderr_ready()
            if channel.recv_ready():
                stdout(channel.recv(1 << 20))
            if channel.recv_stderr_ready():
                stderr(channel.recv_stderr(1 << 20))
            if is_over and is_quiet:
                break
            check()
            if is_quiet:
                channel.status_event.wait(0.05) if channel.eof_received else select([channel], [], [], 0.2)
        if channel.exit_status < 0 and not channel.get_transport().is_active():
            raise EOFError
        return channel.exit_status
    except paramiko.SSHException, EOFError, ConnectionError:
        raise Unanswered(
            f"The connection to {login.described} was lost, which stops the command. Check what it had done."
        ) from None
    finally:
        sessions.release(login, channel)
