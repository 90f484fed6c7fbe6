"""The manual's examples are valid, and it names every key and setting."""

import re
from pathlib import Path

import pytest

from hivehub.cli import main
from pipelines import library, yaml_files
from pipelines.alert_rules import AlertRules
from pipelines.definition import Definition
from pipelines.steps import step_kinds
from pipelines.steps.transfer import ends

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "".join(page.read_text() for page in PAGES)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_are_valid_and_links_lead_somewhere(hub, page):
    for example in re.findall(r"(?s)```yaml\n(.*?)```", page.read_text()):
        library.check(yaml_files.read(example, page.name)[0].content)
    assert all((page.parent / link).exists() for link in re.findall(r"\]\(([^)#]+)", page.read_text()))


def test_every_key_command_and_setting_is_named():
    schemas = [Definition, AlertRules, ends.From, ends.To, *step_kinds().values()]
    names = {*step_kinds(), *main.commands, *(key for schema in schemas for key in schema.model_fields)}
    names |= set(re.findall(r"HIVEHUB_[A-Z_]+", "".join(map(Path.read_text, ROOT.glob("hivehub/settings/*.py")))))
    assert {name for name in names if not re.search(rf"`(\w+\.)?{name}\b", MANUAL)} == set()
