"""Imports run one way, and the code that moves data knows nothing of Django."""

import ast
from pathlib import Path

import pytest
from django.core.management import call_command

ROOT = Path(__file__).parent.parent
FORBIDDEN = {
    "accounts": {"connections", "pipelines", "hivehub"},
    "connections": {"pipelines", "hivehub"},
    "pipelines": {"hivehub"},
    "connections/connectors": {"django"},
    "pipelines/transfer": {"django"},
    "hivehub/sandbox": {"django"},
}


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield (getattr(node, "module", None) or node.names[0].name).partition(".")[0]


@pytest.mark.parametrize("package", FORBIDDEN)
def test_a_package_imports_only_what_is_below_it(package):
    assert not [file for file in (ROOT / package).rglob("*.py") if FORBIDDEN[package] & set(imported_by(file))]


def test_migrations_match_the_models(state, capsys):
    call_command("makemigrations", "--dry-run")
    assert "No changes detected" in capsys.readouterr().out
