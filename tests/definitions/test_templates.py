from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from connections.connectors.errors import Problem
from connections.connectors.hive.quoting import HQL
from connections.connectors.mysql.quoting import SQL
from pipelines import durations, parameters
from pipelines.parameters import Parameter
from pipelines.templating.rendering import Renderer, Secret


@pytest.mark.parametrize(
    ("template", "value", "filled"),
    [
        ("'{{ v }}'", "O'Brien", "'O''Brien'"),
        ("`{{ v }}`", "a`b", "`a``b`"),
        ("{{ v }}", "shop.orders", "shop.orders"),
        ("{{ v }}", Decimal("1E+3"), "1000"),
        ("1-{{ v }}", -1, "1- -1"),
        ("IN ({{ v }})", ["a'", 2, None], "IN ('a''', 2, NULL)"),
        ("/* {{ v }} */", "*/ x", "/* ___x */"),
        ("{% if v %}'{{ v | upper }}'{% endif %}", "a'", "'A'''"),
    ],
)
def test_a_value_is_escaped_for_where_it_lands(template, value, filled):
    assert Renderer({"v": value}).sql(template, SQL) == filled


@pytest.mark.parametrize(
    ("template", "value"), [("{{ v }}", "1 OR 1"), ("{{ v }}", "2026-03-04"), ("'{{ v }}'", None), ("'\\{{ v }}'", "'")]
)
def test_a_value_that_would_become_code_is_refused(template, value):
    with pytest.raises(Problem):
        Renderer({"v": value}).sql(template, SQL)


@pytest.mark.parametrize("dialect", [HQL, SQL], ids=["HQL", "SQL"])
@given(value=st.text(st.sampled_from("a '\"`\\;#-/*\n$")))
def test_no_value_changes_the_shape_of_a_script(dialect, value):
    filled = Renderer({"v": value}).sql("A '{{ v }}{{ v }}' \"{{ v }}\" `{{ v }}` /* {{ v }} */; B -- {{ v }}", dialect)
    code = [[token for token in tokens if token[0] not in "'\"`"] for tokens in dialect.statements(filled)]
    assert ["".join(tokens).strip() for tokens in code] == ["A", "B"]


@pytest.mark.parametrize(
    "template",
    [
        "{{ ''.__class__.__mro__ }}",
        "{{ range.__globals__ }}",
        "{{ '{0.__class__}'.format(1) }}",
        "{{ '' | attr('format') }}",
        "{% include 'x' %}",
        "{{ 9 ** (9 ** 9) }}",
        "{{ 'x' * 10 ** 9 }}",
        "{{ 'x'.ljust(10 ** 9) }}",
        "{{ '%999999999d' % 1 }}",
        "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
        "{% set a = 'x' * 99999 %}{{ a.replace('x', a) }}",
        "{{ nothing }}",
    ],
)
def test_a_template_cannot_leave_its_sandbox_or_spend_without_bound(template):
    with pytest.raises(Problem):
        Renderer({}).text(template)


@pytest.mark.parametrize("template", ["{{ v }}", "{{ v ~ '' }}", "{{ v | string }}", "{{ v._value }}", "{{ [v] }}"])
def test_a_secret_goes_nowhere_but_into_sql(template):
    with pytest.raises(Problem) as refusal:
        Renderer({"v": Secret("v", "canary")}, print).text(template)
    assert "canary" not in str(refusal.value)


@pytest.mark.parametrize(
    ("declared", "typed", "settled"),
    [
        (1, " 12 ", 12),
        (True, "No", False),
        ("EU", "007", "007"),
        ([], "a, b", ["a", "b"]),
        ({"type": "date"}, "2026-03-04", "2026-03-04"),
    ],
)
def test_a_parameter_takes_its_declared_type(declared, typed, settled):
    assert parameters.settle({"p": Parameter.model_validate(declared)}, {"p": typed}) == {"p": settled}


@pytest.mark.parametrize(
    ("given", "message"),
    [({"n": "x"}, "whole number"), ({"n": "3"}, "Choose from 1, 2"), ({"nn": 1}, "“n”"), ({}, "no default")],
)
def test_a_wrong_parameter_is_explained(given, message):
    with pytest.raises(Problem, match=message):
        parameters.settle({"n": Parameter(type="integer", choices=[1, 2])}, given)


@pytest.mark.parametrize("text", ["90", "90s", "1m30s", "1.5 Minutes", " 1 min, 30 sec "])
def test_lengths_of_time_as_people_write_them(text):
    assert durations.parse(text).total_seconds() == 90
