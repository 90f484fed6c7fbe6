"""A Hive CLI Connection's settings, as the command line of Beeline or `hive`, and why Beeline did not connect."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from connections.connectors import network, tls
from connections.connectors.errors import Problem, Transient
from connections.connectors.hive import errors
from connections.connectors.hive.endpoints import Endpoint
from connections.connectors.hive.launching import Launch
from connections.connectors.kerberos.connector import service_at, tickets_for
from connections.connectors.stages import Stages

if TYPE_CHECKING:
    from connections.connectors.hive.cli import HiveCli


@contextmanager
def prepared(cli: HiveCli, endpoint: Endpoint, script: str, proxy_user: str) -> Iterator[Launch]:
    launch = Launch(cli.program, ["-f", "script.hql"], {"script.hql": script.encode()})
    for flag, pairs in (("--hiveconf", cli.hiveconf), ("--hivevar", cli.hivevar)):
        launch.arguments += [word for key, value in pairs.items() for word in (flag, f"{key}={value}")]
    with ExitStack() as stack:
        if endpoint.auth == "kerberos":
            _hand_over_ticket(cli, launch, stack)
        if cli.program == "beeline":
            _connect(cli, endpoint, proxy_user, launch, stack)
        elif proxy_user:
            raise Problem("The hive command cannot act as a proxy user. Use Beeline, or remove “proxy_user”.")
        else:
            launch.arguments += ["--database", cli.database, "--hiveconf", "hive.cli.print.header=true"]
        yield launch


def _hand_over_ticket(cli: HiveCli, launch: Launch, stack: ExitStack) -> None:
    # Java then finds the ticket by itself, where no core-site.xml tells Hadoop to look for it.
    launch.env["JAVA_TOOL_OPTIONS"] = "-Djavax.security.auth.useSubjectCredsOnly=false"
    if not cli.kerberos:  # the program's machine has the ticket
        return
    tickets = tickets_for(cli)
    launch.files["ticket"], launch.env["KRB5CCNAME"] = tickets.as_file(), "ticket"
    if settings := stack.enter_context(tickets.settings(is_for_worker=cli.runs_on == "worker")):
        launch.files["krb5.conf"] = settings.encode()
        launch.env["JAVA_TOOL_OPTIONS"] += " -Djava.security.krb5.conf=krb5.conf"


def _connect(cli: HiveCli, endpoint: Endpoint, proxy_user: str, launch: Launch, stack: ExitStack) -> None:
    from connections.connectors.hive import transports

    options, principal = {}, service_at(endpoint.principal, endpoint.host)
    if cli.tunnel and cli.runs_on == "worker":
        # TLS starts at this end of the tunnel, where the server's real name is known.
        real = endpoint
        port = stack.enter_context(network.forwarded(lambda: transports.dial(cli, real, Stages())))
        endpoint = replace(endpoint, host="127.0.0.1", port=port, tls="off")
    if endpoint.auth == "kerberos":
        # Beeline insists on a realm.
        options["principal"] = principal if "@" in principal else f"{principal}@{tickets_for(cli).realm()}"
    else:
        launch.files["password"] = transports.password_of(cli).encode()
        launch.arguments += ["-n", cli.user, "-w", "password"]
        options |= {"auth": "noSasl"} if endpoint.auth == "nosasl" else {}
    if endpoint.transport == "http":
        options |= {"transportMode": "http", "httpPath": endpoint.http_path}
    if endpoint.tls != "off":
        options["ssl"] = "true"
        if cli.tls_ca:
            launch.files["trust.p12"] = tls.java_trust_store(cli.tls_ca)
            options |= {"sslTrustStore": "trust.p12", "trustStorePassword": tls.JAVA_STORE_PASSWORD}
    options |= {"hive.server2.proxy.user": proxy_user} if proxy_user else {}
    url = f"jdbc:hive2://{endpoint.address}/{cli.database}" + "".join(f";{k}={v}" for k, v in options.items())
    launch.arguments += ["-u", url, "--outputformat=xmlelements"]


def not_connected(cli: HiveCli, endpoint: Endpoint, log: str) -> Problem:
    from connections.connectors.hive import diagnosis, transports

    if re.search("Error validating the login|Response code: 401", log) and endpoint.auth != "kerberos":
        return Problem(transports.refusal(cli, endpoint))
    if "Database" in log and "does not exist" in log:
        return Problem(f"{cli.described} has no database “{cli.database}”. Check its name.")
    if "Connecting to" not in log:
        return Problem(f"Beeline did not start. Check its installation on {cli.machine}.", log[-1000:])
    reason = "".join(re.findall(r"(?m)^Error: Could not \w+ .*?jdbc:hive2://\S+ (.*)", log)[-1:])[:500]
    if "proxy privilege" in reason:
        return errors.explain(reason, cli.described)
    if re.search("PKIX|No subject alternative|No name matching", reason):
        remedy = "Give its authority, and the host name that it was issued for."
        return Problem(f"Beeline does not trust the certificate of {endpoint.address}. {remedy}", reason)
    if "Connection refused" not in reason:
        try:
            diagnosis.check(cli, endpoint, Stages())
        except Problem as problem:
            return problem
        if endpoint.auth == "kerberos":
            remedy = f"Check the server's principal, and that there is a Kerberos login, or a ticket on {cli.machine}."
            return Problem(f"Beeline could not sign in with Kerberos. {remedy}", reason)
    return Transient(
        f"Beeline could not connect to {endpoint.address}. Check the port, and that HiveServer2 is running."
    )
