"""What is pasted or uploaded, and its limits."""

from connections.connectors.errors import Problem

LARGEST_FILE = 2 << 20
DEEPEST = 30
MOST_ENTRIES = 5000
TOO_LARGE = f"That is over {LARGEST_FILE >> 20} MB. Split it into several files."


def decode(source: bytes | str) -> str:
    if len(source) > LARGEST_FILE:
        raise Problem(TOO_LARGE)
    try:
        text = source.decode() if isinstance(source, bytes) else source
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise Problem("That is not UTF-8 text. Unpack it if it is compressed, and save it as UTF-8.")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
