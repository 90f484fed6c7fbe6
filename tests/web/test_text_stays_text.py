from urllib.parse import quote

import pytest

from tests.support.hub import copy, sql, step, value
from tests.support.pages import finished

MARKUP = '<i x="">'


def test_names_rows_and_logs_are_escaped_on_every_page(hub, web, mysql, database, table):
    mysql(f"CREATE TABLE `{MARKUP}` (`{MARKUP}` TEXT COMMENT %s) COMMENT %s", [MARKUP] * 2)
    mysql(f"INSERT INTO `{MARKUP}` VALUES (%s)", [MARKUP])
    source = f"{database}.`{MARKUP}`"
    steps = {
        "copy": copy(source, table),
        "rows": sql(f"SELECT * FROM {source}"),
        "bad": value(f"range(1)[{MARKUP!r}].x"),
    }
    params = {"p": {"default": MARKUP, "description": MARKUP, "choices": [MARKUP]}}
    run = hub.run(steps, params=params, description=MARKUP, owner=MARKUP, tags=[MARKUP])
    editor = web.post(f"/pipelines/{run.pipeline}/edit/")["Location"]
    where = f"?database={database}&table={quote(MARKUP)}"
    paths = ["/", "/runs/", "/pipelines/", f"/runs/{run.id}/log/", f"/console/{where}", editor, f"{editor}yaml/"]
    paths += [f"/pipelines/{run.pipeline}/{page}" for page in ("", "?tab=yaml", "run/")]
    paths += [step(run, name).get_absolute_url() for name in steps] + [f"{editor}?step={name}" for name in steps]
    paths += [f"/browse/mysql_default/{part}/{where}" for part in ("tables", "table", "sample")]
    paths += [f"/transfers/new/picker/?source=mysql_default&database={database}"]
    for path in paths:
        page = finished(web, web.get(path))
        assert "&lt;i x=" in page and "<i x=" not in page, path


def test_watermarks_rejects_and_comparisons_are_escaped(hub, web, mysql, database, table):
    mysql.fill(source := f"{database}.`{MARKUP}2`", "k VARCHAR(9) PRIMARY KEY, n INT, v TEXT", [(MARKUP, 1, MARKUP)])
    run = hub.succeed(copy(source, table, mode="append", watermark="n", cast={"v": "int"}, max_rejects=1))
    many = hub.succeed(copy({"tables": [source]}, f"{table}_{{table}}"))
    pages = [web.get(page) for page in (run.get_absolute_url(), many.get_absolute_url())]
    pages += [web.get(f"/pipelines/{run.pipeline}/?tab=watermarks")]
    pages += [web.post(f"/runs/{run.id}/compare/?step={step(run).id}")]
    for page in (finished(web, response) for response in pages):
        assert "&lt;i x=" in page and "<i x=" not in page


@pytest.mark.parametrize(("cell", "written"), [("=1+1", "'=1+1"), ("@a", "'@a"), (" +a", "' +a"), ("-5", "-5")])
@pytest.mark.first_case
def test_a_download_holds_no_formula(hub, web, cell, written):
    run = hub.succeed(sql(f"SELECT '{cell}' AS `=name`"))
    assert web.get(f"/runs/{run.id}/result.csv?step={step(run).id}").text == f"\ufeff'=name\r\n{written}\r\n"
