"""Takes apart a connection URI, as Airflow spells it, or a JDBC URL."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from urllib.parse import parse_qsl, unquote

from connections.connectors.errors import Problem

LONGEST_URI = 20_000
_URI = re.compile(
    r"(?P<scheme>(?:jdbc:)?[a-z][a-z0-9+_-]*)://(?:(?P<login>[^/?]*)@)?(?P<hosts>[^/?;@]*)"
    r"(?P<path>/[^?;]*)?(?:;(?P<session>[^?]*))?(?:\?(?P<query>.*))?",
    re.IGNORECASE,
)
# These have no user before the host, and their options are divided by semicolons and not percent-encoded.
_WITH_SEMICOLONS = re.compile(
    r"(?P<scheme>jdbc:(?:hive2|sqlserver))://(?P<hosts>[^/?;#@]*)(?P<path>/[^?;#]*)?(?P<options>[;?#].*)?",
    re.IGNORECASE,
)
_BRACED = re.compile(r";\s*([^;={}]+)=\s*\{((?:[^}]|\}\})*+)\}\s*(?=;|$)")
_HOST = re.compile(r"(?:\[(?P<ipv6>[^\]]+)\]|(?P<name>[^:]*))(?::(?P<port>\d{1,5})?)?")
# The text is never repeated in an error, since it may hold a password.
UNREADABLE = (
    "That is not a connection URI. Write it like mysql://user:password@host:3306/database, "
    "and percent-encode any / ? or # in the password (%2F, %3F, %23)."
)


@dataclass
class Uri:
    scheme: str
    user: str
    password: str
    hosts: list[tuple[str, int | None]]
    path: str
    options: dict[str, str]
    text: str = ""

    def get(self, *spellings: str) -> str:
        """An option, whatever its letter case and underscores."""
        return next((self.options[name] for name in reversed(self._names(spellings))), "")

    def take(self, *spellings: str) -> str:
        """Remove and return an option."""
        found = [self.options.pop(name) for name in self._names(spellings)]
        return found[-1] if found else ""

    def _names(self, spellings: Iterable[str]) -> list[str]:
        wanted = {_fold(spelling) for spelling in spellings}
        return [name for name in self.options if _fold(name) in wanted]

    def login(self) -> dict[str, object]:
        if len(self.hosts) > 1:
            raise Problem("This kind of Connection takes one host. Leave only one in the URI.")
        return (
            dict(zip(("host", "port"), self.hosts[0], strict=True))
            | self.account()
            | {"database": self.path.strip("/")}
        )

    def account(self) -> dict[str, object]:
        return {
            "user": self.take("user") or self.user,
            "password": self.take("password") or self.password,
        }


def parse(text: str) -> Uri:
    if len(text) > LONGEST_URI:
        raise Problem(f"A URI may have at most {LONGEST_URI:,} characters.")
    text = text.strip().strip("'\"")
    if text.startswith("/"):
        return Uri("file", "", "", [("", None)], text, {})
    if match := _WITH_SEMICOLONS.fullmatch(text):
        scheme = match["scheme"].lower()
        options = _after_semicolons(match["options"] or "", scheme)
        return Uri(scheme, "", "", split_hosts(match["hosts"]), unquote(match["path"] or ""), options, text)
    # hive.metastore.uris repeats the scheme before each host.
    match = _URI.fullmatch(re.sub(r",\s*thrift://", ",", text))
    if not match:
        raise Problem(UNREADABLE)
    user, _, password = (match["login"] or "").partition(":")
    options = pairs((match["session"] or "").split(";")) | _query(match["query"] or "")
    return Uri(
        scheme=match["scheme"].lower().replace("_", "-").partition("+")[0],
        user=unquote(user),
        password=unquote(password),
        hosts=split_hosts(unquote(match["hosts"])),
        path=unquote(match["path"] or ""),
        options=_with_extra(options),
        text=text,
    )


def _after_semicolons(text: str, scheme: str) -> dict[str, str]:
    if scheme == "jdbc:hive2":
        # Hive's settings follow a ?, and its variables a #.
        return pairs(_with_whole_password(re.split("[;?#]", text)))
    braced = {name.strip(): value.replace("}}", "}") for name, value in _BRACED.findall(text)}
    return pairs(_with_whole_password(_BRACED.sub("", text).split(";"))) | braced


def _query(text: str) -> dict[str, str]:
    # As copied out of an XML file.
    return dict(
        parse_qsl("&".join(_with_whole_password(text.replace("&amp;", "&").split("&"))), keep_blank_values=True)
    )


def _with_whole_password(options: list[str]) -> list[str]:
    """The rest of a password that was cut at a separator would be taken for an option, and shown."""
    for before, option in pairwise(filter(None, options)):
        if before.strip().lower().startswith("password=") and not re.match(r"\s*[A-Za-z_][\w.:-]*\s*=", option):
            raise Problem(
                "The password in the URL holds one of & ; ? #, which ends it. Percent-encode it, or give it apart."
            )
    return options


def port_in(text: str) -> int | None:
    if not re.fullmatch(r"[0-9]{0,5}", text := text.strip()):
        raise Problem("Its port is not a number. Correct it.")
    return int(text or 0) or None


def split_hosts(text: str) -> list[tuple[str, int | None]]:
    matches = [_HOST.fullmatch(part) for part in re.split(r"[,\s]+", text.strip(", \t\r\n"))]
    if not all(matches):
        raise Problem(UNREADABLE)
    return [(m["ipv6"] or m["name"], int(m["port"]) if m["port"] else None) for m in matches if m]


def join_hosts(hosts: list[tuple[str, int | None]]) -> str:
    """Airflow writes one port after all the hosts."""
    ports = [port or hosts[-1][1] for _, port in hosts]
    names = [f"[{host}]" if ":" in host else host for host, _ in hosts]
    return ", ".join(f"{name}:{port}" if port else name for name, port in zip(names, ports, strict=True))


def pairs(texts: Iterable[str]) -> dict[str, str]:
    return {name.strip(): value for name, _, value in (text.partition("=") for text in texts if text.strip())}


def as_text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def is_true(value: str) -> bool:
    return value.lower() in ("true", "1", "yes")


def _with_extra(options: dict[str, str]) -> dict[str, str]:
    """Airflow packs options that are not plain text into one JSON object."""
    try:
        extra = json.loads(options.pop("__extra__", "{}")).items()
    except (ValueError, AttributeError, RecursionError) as error:
        raise Problem("The URI's __extra__ is not a JSON object. Export the connection again.") from error
    return options | {name: as_text(value) for name, value in extra}


def _fold(name: str) -> str:
    return re.sub("[_-]", "", name).lower()
