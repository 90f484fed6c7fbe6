"""JDBC URLs."""

import re

from connections.connectors import uris
from connections.connectors.errors import Problem
from connections.connectors.uris import Uri
from connections.importers.found import Found

_MYSQL_VARIANT = re.compile(r"jdbc:(?:mysql|mariadb)(:[a-z]+)?://", re.IGNORECASE)
_ORACLE = re.compile(r"jdbc:oracle:thin:@(?://)?([\w.-]+(?::\d+)?)([:/])([\w.$-]+)", re.IGNORECASE)
_JAVA_STORE = "It concerns a Java key store. Upload the certificates, as PEM text, in the Connection's form."
_REASONS = {
    "HiveHub always speaks utf8mb4, which holds every character.": ("charset", "characterEncoding", "useUnicode"),
    "TINYINT(1) always arrives as a number.": ("tinyInt1isBit",),
    "The date 0000-00-00 always arrives as NULL.": ("zeroDateTimeBehavior",),
    "It is the client's zone. TIMESTAMP columns are read in the server's, or in the Connection's time_zone.": (
        "serverTimezone",
        "connectionTimeZone",
    ),
    _JAVA_STORE: (
        "sslTrustStore",
        "trustStore",
        "trustStorePassword",
        "trustCertificateKeyStoreUrl",
        "trustCertificateKeyStorePassword",
        "clientCertificateKeyStoreUrl",
        "clientCertificateKeyStorePassword",
    ),
}


def read(url: str, name: str = "") -> Found:
    found = Found(name or "url", is_unnamed=not name)
    with found.reading():
        fill(parse(url, found), found, "hiveserver2")
        found.name = name or suggested_name(found)
    return found


def suggested_name(found: Found) -> str:
    kind, database = found.connector.kind if found.connector else "", found.settings.get("database", "")
    return f"{kind}_{re.sub(r'[^A-Za-z0-9]+', '_', database)[:60] if database and kind != 'hiveserver2' else 'default'}"


def parse(url: str, found: Found) -> Uri:
    url = url.strip().strip("'\"")
    if oracle := _ORACLE.fullmatch(url):
        return uris.parse(f"oracle://{oracle[1]}{'/' if oracle[2] == ':' else '?service_name='}{oracle[3]}")
    if not re.match(r"jdbc:[a-z0-9:]+://", url, re.IGNORECASE):
        raise Problem("HiveHub reads JDBC URLs such as jdbc:mysql://host:3306/database or jdbc:hive2://host:10000.")
    uri = uris.parse(_MYSQL_VARIANT.sub("jdbc:mysql://", url, count=1))
    if uri.scheme == "jdbc:mysql" and len(uri.hosts) > 1:
        found.left_out |= {f"host {host}": "A MySQL Connection has one host." for host, _ in uri.hosts[1:]}
        del uri.hosts[1:]
    return uri


def fill(uri: Uri, found: Found, prefer: str = "") -> None:
    for why, options in _REASONS.items():
        found.leave(uri, why, *options)
    found.fill(uri, prefer)
    if found.connector and "password" not in found.settings and found.connector.applies("password", found.settings):
        found.asks = [setting for setting in ("user", "password") if setting not in found.settings]
