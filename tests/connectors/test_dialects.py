import pytest
from hypothesis import given
from hypothesis import strategies as st

from connections.connectors.errors import Problem
from connections.connectors.hive.quoting import HQL, is_plain, plain_name
from connections.connectors.mysql.quoting import SQL
from connections.connectors.table_names import join_table, split_table

TRICKY = st.text(st.sampled_from("a '\"`\\;#-/*\n"))
each_dialect = pytest.mark.parametrize("dialect", [HQL, SQL], ids=["HQL", "SQL"])


@each_dialect
@given(texts=st.lists(TRICKY, min_size=1, max_size=5), mark=st.sampled_from("'\""))
def test_escaped_text_never_ends_its_statement(dialect, texts, mark):
    statements = [f"SELECT {mark}{dialect.escape_text(text, mark)}{mark} {dialect.quote(text)}" for text in texts]
    assert dialect.split("; -- it's\n/* ; */".join(statements)) == statements


@each_dialect
@pytest.mark.parametrize("opening", ["'", '"', "`", "/*"])
def test_an_unclosed_quote_is_named_by_its_line(dialect, opening):
    with pytest.raises(Problem, match="on line 2"):
        dialect.split(f"SELECT 1;\nSELECT {opening} 2")


def test_each_server_has_its_own_comments():
    assert SQL.split("SELECT 1--1 # ;\n") == ["SELECT 1--1"]
    assert HQL.split("SELECT /*+ MAPJOIN(a) */ 1--1;\n") == ["SELECT /*+ MAPJOIN(a) */ 1"]


@pytest.mark.parametrize(("position", "found"), [(0, "A;"), (2, "A;"), (3, "B ';';"), (9, "B ';';"), (99, "C")])
def test_the_statement_at_the_cursor(position, found):
    assert HQL.statement_at("A;\nB ';';\n\nC", position) == found


@given(st.text(min_size=1, max_size=200))
def test_any_column_name_gets_a_plain_one(name):
    assert is_plain(plain_name(name))


@given(*[st.text(st.sampled_from("a .`é"), min_size=1)] * 2)
def test_any_table_name_survives_being_written_down(database, table):
    assert split_table(join_table(database, table), "") == (database, table)
