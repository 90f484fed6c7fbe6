"""Names in MySQL's SQL."""

from connections.connectors.dialect import Dialect


def _escape_name(name: str) -> str:
    return name.replace("`", "``")


def _escape_text(text: str, quote_mark: str) -> str:
    # A doubled quote stays inside the text under every sql_mode; a backslash before it would not.
    return text.replace("\\", "\\\\").replace(quote_mark, quote_mark * 2)


SQL = Dialect(r"--(?=\s|\Z)|#", _escape_text, _escape_name)


def quote(*names: str) -> str:
    return ".".join(map(SQL.quote, names))
