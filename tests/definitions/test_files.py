"""Pipelines as YAML: what is accepted, and how a fault is pointed out."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from connections.connectors.errors import Problem
from pipelines import library, yaml_files
from pipelines.models import Pipeline

GOOD = """\
pipeline: NAME
schedule: "0 2 * * *"
timezone: Europe/Berlin
params: {region: EU}
steps:
  copy:
    kind: transfer
    source: {connection: mysql_default, table: shop.orders}
    target: {connection: hiveserver2_default, table: raw.orders}
    mode: replace
  count:
    kind: sql
    after: [copy]
    connection: hiveserver2_default
    sql: SELECT COUNT(*) FROM raw.orders WHERE region = '{{ params.region }}'
  report:
    kind: email
    after: [count]
    when: steps.count.value > 0
    to: [data@example.com]
    subject: "{{ steps.count.value * 15 }} for {{ ds }}"
"""


@pytest.fixture
def apply(hub, name, tmp_path):
    def apply(text, encoding="utf-8"):
        source = text.replace("NAME", name).encode(encoding)
        return library.apply(yaml_files.read(source, "f.yaml", tmp_path), "tester")

    yield apply
    Pipeline.objects.filter(name=name).delete()


def test_applying_twice_or_applying_an_export_changes_nothing(apply):
    [(pipeline, outcome)] = apply(GOOD)
    exported = yaml_files.write([pipeline.definition.content])
    assert [outcome, apply(GOOD)[0][1], apply(exported)[0][1]] == ["created", "unchanged", "unchanged"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(GOOD.replace("\n", "\r\n"), "utf-8-sig"), (GOOD, "utf-16"), (f"# Orders\n---\n\n{GOOD}---\n", "utf-8")],
)
def test_a_file_may_be_saved_in_any_usual_way(apply, text, encoding):
    apply(GOOD)
    assert apply(text, encoding)[0][1] == "unchanged"


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("mode: replace", "mod: replace", 10, "Unknown key “mod”. Did you mean “mode”?"),
        ("table: shop.orders", "tabel: shop.orders", 8, "Did you mean “table”?"),
        ("kind: sql", "kind: sq", 12, "Did you mean “sql”?"),
        ("    mode: replace", "    after: [report]", 10, "wait for each other"),
        ("after: [copy]", "after: [cpy]", 13, "Did you mean “copy”?"),
        ("connection: mysql_default", "connection: mysql_defualt", 8, "Did you mean “mysql_default”?"),
        ("connection: mysql_default", "connection: metastore_default", 8, "Choose one that is"),
        ("0 2 * * *", "0 25 * * *", 2, "not a schedule"),
        ("0 2 * * *", "0 0 30 2 *", 2, "not a schedule"),
        ("Europe/Berlin", "Europe/Berln", 3, "Did you mean “Europe/Berlin”?"),
        ("params.region", "params.regoin", 15, "Did you mean “region”?"),
        ("{{ ds }}", "{{ dss }}", 21, "“dss” is not defined"),
        ("{{ ds }}", "{{ ds }", 21, "template is not valid"),
        ("after: [count]", "after: [copy]", 19, "may not have run yet"),
        ("value > 0", "valeu > 0", 19, "Did you mean “value”?"),
        ("mode: replace", "pool: nothing", 10, "There is no pool"),
        ("mode: replace", "retry_delay: soon", 10, "length of time"),
        ("    mode: replace", "\tmode: replace", 10, "not tabs"),
        ("mode: replace", "kind: sql", 10, "given twice"),
        ('"{{ steps.count.value * 15 }} for {{ ds }}"', "{{ ds }}", 21, "must be in quotes"),
    ],
)
def test_a_fault_is_refused_at_its_line(apply, name, old, new, line, message):
    with pytest.raises(Problem) as refusal:
        apply(GOOD.replace(old, new))
    assert str(refusal.value).startswith(f"f.yaml, line {line}: ") and message in str(refusal.value)
    assert not Pipeline.objects.filter(name=name).exists()


def test_one_bad_document_keeps_all_from_being_saved(apply, name):
    with pytest.raises(Problem, match="line 23"):
        apply(f"{GOOD}---\npipeline: other\n")
    assert not Pipeline.objects.filter(name=name).exists()


def test_sql_file_names_a_script_beside_the_yaml(apply, tmp_path):
    (tmp_path / "a.hql").write_text("SELECT 'é'", "utf-8-sig")
    text = "pipeline: NAME\nsteps:\n  a: {kind: sql, connection: mysql_default, sql_file: FILE}"
    assert apply(text.replace("FILE", "a.hql"))[0][0].definition.step("a").sql == "SELECT 'é'"
    for file, message in [("b.hql", "cannot be read"), ("../a.hql", "must be beside")]:
        with pytest.raises(Problem, match=message):
            apply(text.replace("FILE", file))


@pytest.mark.parametrize(
    "text",
    ["[" * 5000, "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))],
    ids=["deep", "wide"],
)
def test_a_file_that_stands_for_too_much_is_refused(text):
    with pytest.raises(Problem, match=r"(?i)flatten"):
        yaml_files.read(text, "f.yaml")


LOOKALIKES = st.sampled_from(["007", "1.10", "no", "null", "True", "2026-03-04", "1e3", "1_000", "~", "0o7", "a\n b\n"])
SCALARS = st.text() | LOOKALIKES | st.integers(-(10**30), 10**30) | st.booleans()


@given(st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text("ab", min_size=1), inner)))
def test_what_is_written_is_read_back(value):
    assert yaml_files.read(yaml_files.write([{"value": value}]), "f.yaml")[0].content == {"value": value}
