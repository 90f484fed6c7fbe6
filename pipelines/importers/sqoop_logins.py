"""The servers that a Sqoop command signs in to."""

from connections.connectors.errors import Problem
from connections.connectors.uris import Uri
from connections.importers import jdbc
from connections.importers.found import Found
from pipelines.importers.holes import has_hole
from pipelines.importers.sqoop_options import Options, ReadFile

_NEEDS_VALUES = "Its address or user comes from a variable that the script does not set. Give that a value."


def database_of(options: Options, read_file: ReadFile) -> Found:
    if not (url := options.take("connect")):
        raise Problem("It has no --connect. Add that, or the --options-file that holds it.")
    found, user = Found("database", is_unnamed=True), options.take("username")
    password = _password(options, read_file, found)
    if has_hole(url + user):
        return Found("database", refusal=_NEEDS_VALUES, is_unnamed=True)
    with found.reading():
        _sign_in(jdbc.parse(url, found), user, password, found)
    return found


def hive_of(options: Options) -> Found:
    found, url, user = Found("hiveserver2_default", is_unnamed=True), options.take("hs2-url"), options.take("hs2-user")
    if options.take("hs2-keytab"):
        found.left_out["--hs2-keytab"] = "Add a Kerberos login with that keytab, and choose it in this Connection."
    with found.reading():
        if has_hole(url + user):
            raise Problem(_NEEDS_VALUES)
        _sign_in(jdbc.parse(url, found), user, options.take("hs2-password"), found)
    return found


def _sign_in(uri: Uri, user: str, password: str, found: Found) -> None:
    if has_hole(password):
        password, found.asks = "", ["password"]
        found.left_out["--password"] = (
            "It has a $ or ` that the shell would replace, and the script does not say by what. Give the password, "
            "or put it in single quotes."
        )
    # What is given apart wins over the URL.
    uri.options |= {name: value for name, value in (("user", user), ("password", password)) if value}
    jdbc.fill(uri, found, "hiveserver2")
    found.name = jdbc.suggested_name(found)


def _password(options: Options, read_file: ReadFile, found: Found) -> str:
    if path := options.take("password-file"):
        content = read_file(path.removeprefix("file://").removeprefix("file:"))
        if content is not None and len(content) <= 1024:
            password = content.decode(errors="replace") if isinstance(content, bytes) else content
            if password.endswith("\n"):
                found.notes.append(
                    "The password file ends in a line break, which is part of the password, as in Sqoop."
                )
            return password.replace("\0", "")
        found.left_out["--password-file"], found.asks = "That file is not here. Give the password.", ["password"]
    for name, flag in (("P", "-P"), ("password-alias", "--password-alias")):
        if options.take(name):
            found.left_out[flag], found.asks = "The Connection keeps the password. Give it once.", ["password"]
    return options.take("password")
