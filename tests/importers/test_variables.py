import json

import pytest

from pipelines.importers.variables import import_variables
from pipelines.models import Variable

pytestmark = pytest.mark.usefixtures("blank")


def stored():
    return {variable.name: (variable.value, variable.is_secret) for variable in Variable.objects.all()}


def test_an_export_keeps_each_value_and_hides_what_airflow_hides():
    export = {
        "region": "Zürich",
        "code": "007",
        "limit": 10,
        "is-on": True,
        "tables": ["a", "ü"],
        "described": {"value": {"value": 1}, "description": "Why"},
        "API_Token": "canary",
        "shop": {"user": "u", "password": "canary"},
        "url": "mysql://u:canary@h",
        "huge": "x" * 100_001,
    }
    report = import_variables(json.dumps(export), "the tests")
    assert stored() == {
        "region": ("Zürich", False),
        "code": ("007", False),
        "limit": ("10", False),
        "is_on": ("true", False),
        "tables": ('["a", "ü"]', False),
        "described": ('{"value": 1}', False),
        "API_Token": ("canary", True),
        "shop": ('{"user": "u", "password": "canary"}', True),
        "url": ("mysql://u:canary@h", True),
    }
    entries = {entry.name: entry for entry in report.entries}
    assert "is-on" in entries["is_on"].notes[0] and list(entries["described"].left_out) == ["description"]
    assert "100,000" in entries["huge"].problem and "canary" not in repr(report)


def test_an_environment_gives_variables_and_none_is_overwritten_unasked():
    text = "AIRFLOW_VAR_REGION=\"E U\"\nexport AIRFLOW_VAR_NOTE='it'\\''s'\nAIRFLOW_CONN_A=x\n"
    assert import_variables(text, "the tests", is_preview=True).ignored == ["AIRFLOW_CONN_A"] and not stored()
    import_variables(text, "the tests")
    assert stored() == {"region": ("E U", False), "note": ("it's", False)}
    changed = "region: US\nnote: it's\n"
    assert import_variables(changed, "the tests").summary == "1 skipped, 1 unchanged"
    assert import_variables(changed, "the tests", replace=True, only=["region"]).summary == "1 updated"
    assert stored()["region"] == ("US", False)
