"""What each of Airflow's hooks makes of a connection, where that differs from what a Connector reads in a URI."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from connections.connectors import uris
from connections.connectors.uris import Uri, is_true
from connections.importers import jdbc
from connections.importers.found import NOT_WITH_THIS_LOGIN, Found

SCHEMES = {
    "beeline": "hive-cli",
    "email": "smtp",
    "hdfs": "webhdfs",
    "slackwebhook": "http",
    "sqoop": "jdbc",
    "s3": "aws",
}
DEFAULT_IDS = {
    "metastore_default": "hive_metastore",
    "metastore_mysql": "mysql",
    **{
        f"{kind}_default": kind
        for kind in "hive_cli hiveserver2 mysql postgres mssql vertica samba aws sftp ssh fs webhdfs smtp".split()  # noqa: SIM905
    },
}
# Airflow's form saves this with every Hive CLI connection.
_EXAMPLE_PRINCIPAL = "hive/_HOST@EXAMPLE.COM"
_UNUSED = "Airflow does not use it for this type either."
_UPLOAD = "It names a file on Airflow's machine. Upload that file in the Connection's form."
_NO_FOLDER = "Airflow holds no folder for it, so paths start at /. To store tables there, give it a folder."


@dataclass
class Fields:
    type: str
    host: str
    port: int | None
    schema: str
    login: str
    password: str = field(repr=False)
    extra: dict[str, str] = field(repr=False)

    def uri(self, scheme: str) -> Uri:
        host = self.host if self.host.count(":") < 2 or set(self.host) & set("[,") else f"[{self.host}]"
        hosts = [(name, port or self.port) for name, port in uris.split_hosts(host)]
        return Uri(scheme, self.login, self.password, hosts, self.schema and f"/{self.schema}", dict(self.extra))

    def leave(self, found: Found, *names: str) -> None:
        for name in names:
            if getattr(self, name):
                found.left_out[name] = _UNUSED
                setattr(self, name, None if name == "port" else "")


def plain(fields: Fields, scheme: str, found: Found) -> None:
    found.fill(fields.uri(scheme))


def _flag(uri: Uri, name: str, found: Found, default: bool = False) -> bool:
    if (value := uri.take(name)) == "False":
        found.notes.append(f"{name} is taken as false, though Airflow reads the text “False” as true.")
    return is_true(value) if value else default


def _object(text: str) -> dict[str, Any]:
    with suppress(ValueError, TypeError, RecursionError):
        return {**json.loads(text)}
    return {}


def _hive_uri(fields: Fields, scheme: str, found: Found) -> Uri:
    # Before Airflow refused it, this was how options reached the JDBC URL.
    fields.schema, *session = fields.schema.split(";")
    uri = fields.uri(scheme)
    uri.options |= uris.pairs(session)
    if (mechanism := uri.take("auth_mechanism")) and not uri.get("auth"):
        # The Metastore's hook signs in only with Kerberos, whatever else this says.
        is_open = scheme == "hive-metastore" and mechanism.upper() not in ("GSSAPI", "KERBEROS")
        uri.options["auth"] = "nosasl" if is_open else mechanism
    if not uri.get("auth") and uri.get("principal") == _EXAMPLE_PRINCIPAL:
        found.leave(uri, "It is the example that Airflow's form fills in, so Kerberos is taken as off.", "principal")
    if not uri.get("auth") and uri.get("principal", "kerberos_service_name"):
        uri.options["auth"] = "kerberos"
        found.notes.append("It names a principal, so it signs in with Kerberos, as Airflow does in Kerberos mode.")
    if uri.get("proxy_user") == "login":
        uri.options["proxy_user"] = uri.take("proxy_user") and uri.user
    return uri


def _hive_cli(fields: Fields, scheme: str, found: Found) -> None:
    uri = _hive_uri(fields, scheme, found)
    use_beeline, is_spread = (
        _flag(uri, "use_beeline", found, fields.type == "beeline"),
        _flag(uri, "high_availability", found),
    )
    uri.options |= {"use_beeline": str(use_beeline), "high_availability": str(is_spread)}
    # An unknown word is reported as it is written, and this one holds a password.
    uri.options["hive_cli_params"] = re.sub(r"(?<!\S)-p\s*\S+", "-p", uri.take("hive_cli_params"))
    if not use_beeline:
        found.notes.append("Without use_beeline it runs the hive command on the worker, as Airflow does.")
    if is_spread and uri.get("auth").lower() in ("kerberos", "gssapi"):
        uri.options["ssl"] = str(_flag(uri, "ssl", found, default=True))
    elif "ssl" in fields.extra:
        found.leave(uri, "Airflow uses it only with both Kerberos and high_availability.", "ssl")
    found.fill(uri)


def _hiveserver2(fields: Fields, scheme: str, found: Found) -> None:
    uri = _hive_uri(fields, scheme, found)
    found.leave(uri, "HiveHub sets no variables of its own in a session.", "run_set_variable_statements")
    found.fill(uri)


def _metastore(fields: Fields, scheme: str, found: Found) -> None:
    fields.host = fields.host.replace("thrift://", "")
    fields.leave(found, "schema")
    uri = _hive_uri(fields, scheme, found)
    uri.options["auth"] = uri.take("auth") or "nosasl"
    found.fill(uri)


def _mysql(fields: Fields, scheme: str, found: Found) -> None:
    fields.host = fields.host or "localhost"
    uri = fields.uri(scheme)
    if (ssl := uri.get("ssl")).startswith("{"):
        uri.take("ssl")
        uri.options |= {f"ssl_{key}": uris.as_text(value) for key, value in _object(ssl).items()}
    names_authority = found.leave(uri, _UPLOAD, "ssl_ca", "ssl_capath")
    names_client = found.leave(uri, _UPLOAD, "ssl_cert", "ssl_key")
    modes = {
        "disabled": _flag(uri, "ssl_disabled", found),
        "verify_identity": _flag(uri, "ssl_verify_identity", found),
        "verify_ca": _flag(uri, "ssl_verify_cert", found) or names_authority,
        "required": names_client or ssl.startswith("{"),
    }
    uri.options["ssl_mode"] = uri.take("ssl_mode") or next((mode for mode, is_on in modes.items() if is_on), "")
    found.leave(uri, "HiveHub cannot sign in with an IAM token. Give the Connection a password.", "iam", "aws_conn_id")
    jdbc.fill(uri, found)


def _aws(fields: Fields, scheme: str, found: Found) -> None:
    # The old type s3, and s3://bucket/folder.
    if "://" in fields.host:
        fields.extra, fields.host = {"endpoint_url": fields.host} | fields.extra, ""
    fields.leave(found, "port", *(["host", "schema"] if fields.type == "aws" else []))
    uri = fields.uri(scheme)
    uri.options = {key: uris.as_text(value) for key, value in _object(uri.take("session_kwargs")).items()} | uri.options
    services = _object(uri.take("service_config"))
    own = services.pop("s3") if isinstance(services.get("s3"), dict) else {}
    uri.options |= {str(key): uris.as_text(value) for key, value in own.items()}
    found.left_out |= {f"service_config.{name}": "HiveHub uses S3 alone." for name in services}
    uri.options["bucket"] = uri.take("bucket_name", "bucket")
    endpoint = uri.take("host")
    uri.options["endpoint_url"] = uri.take("endpoint_url") or endpoint
    _verify(uri, found)
    why = "HiveHub uses access keys that last, or the worker's own role. Give either the rights that this had."
    found.leave(uri, why, "role_arn", "aws_session_token", "profile_name")
    found.fill(uri)


def _verify(uri: Uri, found: Found) -> None:
    if (verify := uri.get("verify").lower()) not in ("true", "false"):
        found.leave(uri, _UPLOAD, "verify")
    elif uri.take("verify") and verify == "false":
        uri.options["tls"] = "unverified"


def _in_a_folder(uri: Uri, found: Found, folder: str = "") -> None:
    if not (folder := uri.take("path") or folder):
        found.notes.append(_NO_FOLDER)
    uri.options["path"] = folder or "/"
    found.fill(uri)


def _ssh(fields: Fields, scheme: str, found: Found) -> None:
    if scheme == "ssh":
        fields.leave(found, "schema")
    uri = fields.uri(scheme)
    found.leave(uri, _UPLOAD, "key_file")
    why = "HiveHub always checks the host's key. The first Test shows it and keeps it."
    found.leave(uri, why, "no_host_key_check", "allow_host_key_change", "ignore_hostkey_verification")
    if scheme == "ssh":
        found.fill(uri)
    else:
        _in_a_folder(uri, found, uri.path)


def _folder(fields: Fields, scheme: str, found: Found) -> None:
    fields.leave(found, "host", "port", "login", "password")
    _in_a_folder(uri := fields.uri(scheme), found, uri.path)


def _webhdfs(fields: Fields, scheme: str, found: Found) -> None:
    uri = fields.uri(scheme)
    # The schema is what a gateway puts before the API's own path.
    uri.path = f"{uri.path.rstrip('/')}/webhdfs/v1"
    found.leave(uri, "HiveHub shows no client certificate to HDFS.", "cert", "key")
    if is_true(uri.get("use_ssl")):
        if not uri.get("verify"):
            found.notes.append("HiveHub verifies the certificate, which Airflow did not. It may need the authority.")
        _verify(uri, found)
    if fields.port in (8020, 9000):
        found.notes.append("Its port is usually the NameNode's RPC port. HiveHub needs the web port, such as 9870.")
    _in_a_folder(uri, found)


def _smtp(fields: Fields, scheme: str, found: Found) -> None:
    fields.leave(found, "schema")
    uri = fields.uri(scheme)
    no_ssl, no_starttls = _flag(uri, "disable_ssl", found), _flag(uri, "disable_tls", found)
    # Airflow's own alerts used these two ports with no disable_ssl.
    is_plain = no_ssl or fields.port in (25, 587)
    uri.options.setdefault("security", "tls" if not is_plain else "none" if no_starttls else "starttls")
    uri.hosts = [(host, port or (25 if is_plain else 465)) for host, port in uri.hosts]
    found.fill(uri)


def _webhook(fields: Fields, scheme: str, found: Found) -> None:
    is_slack = fields.type == "slackwebhook" or "hooks.slack.com" in fields.host
    token = (fields.password or fields.extra.pop("webhook_token", "")).strip() if is_slack else ""
    protocol, path = (fields.schema, "") if fields.schema in ("http", "https") else ("", fields.schema)
    protocol, _, place = fields.host.rpartition("://") if "://" in fields.host else (protocol, "", fields.host)
    host, _, own_path = (place or "hooks.slack.com/services" * is_slack).partition("/")
    start = f"{protocol or ('https' if is_slack else 'http')}://{host}{f':{fields.port}' if fields.port else ''}"
    url = "/".join(part.strip("/") for part in (start, own_path, path, token) if part)
    found.fill(Uri(scheme, "", "", [], "", {}, token if "://" in token else url))
    found.left_out |= dict.fromkeys(fields.extra, "A webhook has only its URL.")
    unused = {"login": fields.login, "password": fields.password and not token}
    found.left_out |= {name: NOT_WITH_THIS_LOGIN for name, value in unused.items() if value}


def _jdbc(fields: Fields, scheme: str, found: Found) -> None:
    url = fields.host
    if fields.type == "sqoop":
        url += (f":{fields.port}" if fields.port else "") + (fields.schema and f"/{fields.schema}")
    else:
        fields.leave(found, "port", "schema")
    uri = jdbc.parse(url, found)
    uri.user, uri.password = fields.login or uri.user, fields.password or uri.password
    uri.options |= fields.extra
    found.leave(uri, "HiveHub brings its own drivers.", "driver_path", "driver_class", "drv_path", "drv_clsname")
    jdbc.fill(uri, found)


ADAPTERS: dict[str, Callable[[Fields, str, Found], None]] = {
    "hive-cli": _hive_cli,
    "hiveserver2": _hiveserver2,
    "hive-metastore": _metastore,
    "mysql": _mysql,
    "aws": _aws,
    "ssh": _ssh,
    "sftp": _ssh,
    "fs": _folder,
    "webhdfs": _webhdfs,
    "smtp": _smtp,
    "http": _webhook,
    "jdbc": _jdbc,
}
