"""What commands print."""

import json
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
MARKS = {"succeeded": ("✓", "green"), "failed": ("✗", "red"), "needs_attention": ("!", "yellow")}


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def harmless(text: str, keep: str = "\n\t") -> str:
    """Control characters in data would otherwise command the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda c: c[0] if c[0] in keep else ascii(c[0])[1:-1], text)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from rich.cells import cell_len

    lines = [[harmless(str(cell), keep="") for cell in row] for row in (headings, *rows)]
    widths = [min(max(map(cell_len, column)), 80) for column in zip(*lines, strict=True)]
    for index, line in enumerate(lines):
        text = "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        click.secho(text.rstrip(), bold=not index or None)


def print_diff(diff: str) -> None:
    for line in diff.splitlines():
        click.secho(harmless(line), fg={"+": "green", "-": "red", "@": "cyan"}.get(line[0]))


def moment(iso: str | None) -> str:
    return f"{datetime.fromisoformat(iso).astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC" if iso else "-"


def mark(status: str) -> str:
    sign, colour = MARKS.get(status, ("·", None))
    return click.style(sign, fg=colour)


@contextmanager
def announce(doing: str) -> Iterator[None]:
    """A spinner while it lasts, and a line if it took a moment."""
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    console, started = Console(stderr=True), time.monotonic()
    if not console.is_terminal:
        click.echo(f"{doing}…", err=True)
        yield
        return
    columns = (SpinnerColumn(), TextColumn(doing), TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True) as progress:
        progress.add_task(doing, total=None)
        yield
    if (seconds := time.monotonic() - started) > 0.3:
        click.echo(f"{mark('succeeded')} {doing} ({seconds:.0f} s)", err=True)
