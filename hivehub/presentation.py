"""Template tags and filters that keep statuses, times, numbers and cells looking the same everywhere."""

import re
from datetime import datetime
from html import escape
from typing import Any

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import mark_safe

from pipelines.drawing.bars import Bar
from pipelines.durations import in_words
from pipelines.models import Status
from pipelines.results import as_text

register = template.Library()
UNKNOWN = "–"


@register.simple_tag
def icon(name: str) -> str:
    return format_html('<svg class="icon" aria-hidden="true"><use href="#i-{}"/></svg>', name)


@register.filter
def status_word(status: str) -> str:
    return Status(status).label


@register.simple_tag
def status(status: str, word: str = "") -> str:
    return format_html('<span class="status {}">{}{}</span>', status, icon(status), word or status_word(status))


@register.simple_tag
def lane(bars: list[Bar]) -> str:
    """Drawn here, since an Overview may have thousands."""

    def drawn(bar: Bar) -> str:
        place = f'x="{bar.x}" width="{bar.width}" rx="2"'
        rect = f'<rect class="bar {bar.status}" {place}><title>{escape(bar.title)}</title></rect>'
        return f'<a href="{escape(bar.url)}" tabindex="-1">{rect}</a>' if bar.url else rect

    return mark_safe("".join(map(drawn, bars)))


@register.filter
def moment(when: datetime | None) -> str:
    if not when:
        return UNKNOWN
    local = timezone.localtime(when)
    return format_html(
        '<time datetime="{}">{} <span class="muted">{}</span></time>',
        local.isoformat(),
        f"{local:%Y-%m-%d %H:%M %Z}",
        age(when),
    )


@register.filter
def age(when: datetime) -> str:
    seconds = (timezone.now() - when).total_seconds()
    if 0 <= seconds < 60:
        return "just now"
    length = " ".join(in_words(round(abs(seconds))).split()[:2])
    return f"{length} ago" if seconds > 0 else f"in {length}"


@register.filter
def duration(seconds: float | None) -> str:
    return UNKNOWN if seconds in (None, "") else in_words(seconds or 0)


@register.filter
def number(value: Any) -> str:
    return UNKNOWN if value in (None, "") else f"{value:,.7g}" if isinstance(value, float) else f"{value:,}"


@register.filter
def cell(value: Any) -> str:
    if value is None or value == "":
        return format_html('<span class="absent">{}</span>', "NULL" if value is None else "empty")
    return as_text(value)


@register.filter
def is_number(value: Any) -> bool:
    return hasattr(value, "as_integer_ratio") and not isinstance(value, bool)


@register.filter
def as_lines(lines: list[str], search: str) -> str:
    """With the matches marked. A template's own loop takes ten times as long."""
    matches = re.compile(f"({re.escape(search)})", re.I)

    def marked(line: str) -> str:
        pieces = map(escape, matches.split(line) if search else [line])
        return "".join(f"<mark>{piece}</mark>" if index % 2 else piece for index, piece in enumerate(pieces))

    return mark_safe("".join(f"<div>{marked(line)}</div>" for line in lines))
