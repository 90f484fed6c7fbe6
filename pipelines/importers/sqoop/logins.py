"""The servers that a Sqoop command signs in to."""

from connections.connectors.errors import Problem
from connections.connectors.uris import Uri
from connections.importers import jdbc
from connections.importers.found import Found
from pipelines.importers.shell.holes import has_hole
from pipelines.importers.sqoop.options import Options
from pipelines.importers.sqoop.options_files import ReadFile, local_path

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


def usual_schema(database: Found) -> str:
    """Where the tables are that a command names without more."""
    if not database.connector:
        return "unknown"
    if field := database.connector.model_fields.get("default_schema"):
        return database.settings.get("default_schema") or field.default
    return database.settings.get("database", "")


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
        if (password := read_file(local_path(path))) is not None:
            found.notes.append("The password was read from the --password-file, and is kept in the Connection.")
            if password.endswith("\n"):
                found.notes.append(
                    "The password file ends in a line break, which is part of the password, as in Sqoop."
                )
            return password
        found.left_out["--password-file"], found.asks = "That file is not here. Give the password.", ["password"]
    for name, flag in (("P", "-P"), ("password-alias", "--password-alias")):
        if options.take(name):
            found.left_out[flag], found.asks = "The Connection keeps the password. Give it once.", ["password"]
    return options.take("password")
