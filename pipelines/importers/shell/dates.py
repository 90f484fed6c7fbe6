"""What `date` would print, as a template."""

import re

from pipelines.importers.shell.holes import expressions, has_hole, hole

# Not `ds`, which is a day earlier once the Pipeline has a daily schedule.
TODAY = "run.day"
_DAYS = {"": 0, "now": 0, "today": 0, "yesterday": -1, "last day": -1, "tomorrow": 1, "next day": 1}
_SHIFT = re.compile(r"([+-]?) ?(\d{1,5}) ?(day|week)s?( ago)?")
_WHOLE = {"%F": "{}", "%Y-%m-%d": "{}", "%Y%m%d": "{} | replace('-', '')"}
_SLICES = {"%Y": "{}[:4]", "%y": "{}[2:4]", "%m": "{}[5:7]", "%d": "{}[8:]"}
_CODE = re.compile(r"%Y-%m-%d|%Y%m%d|%.?")


def translate(arguments: list[str]) -> str:
    """Empty unless it is a day, counted in days from the day of the Run."""
    when, layout, words = "", "", iter(arguments)
    for word in words:
        if word.startswith("+"):
            layout = word[1:]
        elif found := re.fullmatch(r"(?s)(?:--date=?|-d)(.*)", word):
            when = found[1] or next(words, "")
        elif word in ("-I", "--iso-8601"):
            layout = "%F"
        else:
            return ""
    forms = _WHOLE | _SLICES
    if not (day := _day(" ".join(when.split()))) or not set(_CODE.findall(layout)) <= forms.keys():
        return ""
    return _CODE.sub(lambda code: hole(forms[code[0]].format(day)), layout)


def _day(when: str) -> str:
    start = TODAY
    if has_hole(when):
        start = expressions(when)[0]
        if not re.fullmatch(rf"{TODAY}|ds_add\({TODAY}, -?\d+\)", start):
            return ""
        when = when.replace(hole(start), "", 1).strip()
    if shift := _SHIFT.fullmatch(when.lower()):
        days = int(shift[1] + shift[2]) * (7 if shift[3] == "week" else 1) * (-1 if shift[4] else 1)
    elif when.lower() in _DAYS:
        days = _DAYS[when.lower()]
    else:
        return ""
    return f"ds_add({start}, {days})" if days else start
