"""Pipelines that are kept in Git."""

import json
import subprocess

import pytest

from accounts.models import AuditEvent
from connections.connectors.errors import Problem
from hivehub.cli.checkouts import repository_name
from pipelines import library, shared, yaml_files
from pipelines.models import Pipeline
from tests.support.hub import connect, copy, save, sql, start, step, unique, value, wait


class Repository:
    def __init__(self, folder, origin=None):
        self.folder, self.origin = folder, origin or f"git@example.com:data/{unique('r')}.git"
        subprocess.run(["git", "init", "-q", folder], check=True)
        subprocess.run(["git", "-C", folder, "remote", "add", "origin", self.origin], check=True)

    def write(self, file, *names, one=None, **settings):
        (path := self.folder / file).parent.mkdir(exist_ok=True)
        path.write_text(yaml_files.write({"pipeline": n, **settings, "steps": {"a": one or value("1")}} for n in names))
        return path


@pytest.fixture
def git(tmp_path):
    return Repository(tmp_path / "first")


@pytest.fixture
def names(name):
    return [f"{name}_{letter}" for letter in "abcde"]


def existing(names):
    return list(Pipeline.objects.filter(name__in=names).values_list("name", flat=True))


def edit(name):
    pipeline = Pipeline.objects.named(name)
    library.save_edit(pipeline.definition.content | {"description": "By hand"}, "bo", pipeline.version)


def test_a_dry_run_shows_the_diff_and_changes_nothing(either, git, names):
    a, b, c, d, _ = names
    git.write("a.yaml", a)
    git.write("b.yaml", b, c)
    either("apply", git.folder)
    git.write("a.yaml", a, d, one=value("2"))
    git.write("b.yaml", b)
    events = AuditEvent.objects.count()
    shown = either("apply", git.folder, "--dry-run", "--prune")
    assert f"{a}: would be updated\n@@" in shown
    assert "-    expression: '1'\n+    expression: '2'\n" in shown
    assert all(line in shown for line in (f"{b}: unchanged", f"{c}: would be deleted", f"+pipeline: {d}"))
    assert (existing(names), AuditEvent.objects.count()) == ([a, b, c], events)
    assert Pipeline.objects.named(a).version.number == 1
    assert either("apply", git.folder, "--prune") == f"{a}: updated\n{d}: created\n{b}: unchanged\n{c}: deleted\n"
    assert existing(names) == [a, b, d]


def test_only_new_pipelines_start_paused(local, git, names):
    a, b = names[:2]
    local("apply", git.write("a.yaml", a, schedule="@yearly"))
    git.write("b.yaml", b, schedule="every 1s")
    assert local("apply", git.folder, "--paused") == f"{a}: unchanged\n{b}: created (paused)\n"
    old, new = map(Pipeline.objects.named, (a, b))
    assert (old.is_paused, new.is_paused, new.next_run_at, new.runs.count()) == (False, True, None, 0)


def test_pruning_spares_all_that_these_files_did_not_make(local, git, names, tmp_path):
    stays, gone, elsewhere, others, edited = names
    by_hand = save(value("1")).name
    local("apply", Repository(tmp_path / "second").write("b.yaml", others))
    local("apply", git.write("a.yaml", stays), git.write("b.yaml", gone, edited), git.write("more/c.yaml", elsewhere))
    edit(edited)
    assert local("apply", git.folder / "more", "--prune") == f"{elsewhere}: unchanged\n"
    (git.folder / "b.yaml").rename(git.folder / "renamed.yaml")
    assert local("apply", git.folder / "a.yaml", "--prune") == f"{stays}: unchanged\n"
    (git.folder / "renamed.yaml").unlink()
    clone = Repository(tmp_path / "clone", git.origin.replace("git@example.com:", "https://ci:canary@example.com/"))
    shown = local("apply", clone.write("a.yaml", stays), "--prune")
    assert (f"{gone}: deleted" in shown, f"{edited}: kept (bo has edited it" in shown) == (True, True)
    assert set(existing([*names, by_hand])) == {stays, elsewhere, others, edited, by_hand}


def test_files_outside_git_are_pruned_by_their_folder(local, names, tmp_path):
    a, b, c = names[:3]
    for file, name in {"one/a.yaml": a, "one/b.yaml": b, "two/c.yaml": c}.items():
        (path := tmp_path / file).parent.mkdir(exist_ok=True)
        path.write_text(json.dumps({"pipeline": name, "steps": {"a": value("1")}}))
        local("apply", path)
    (tmp_path / "one/b.yaml").unlink()
    local("apply", tmp_path / "one", "--prune")
    assert existing(names) == [a, c]


@pytest.mark.parametrize("obstacle", ["names it", "is not over", "no Step"])
def test_a_prune_that_cannot_be_whole_changes_nothing(local, git, names, obstacle):
    a, b = names[:2]
    local("apply", git.write("a.yaml", a, b, one=value("1", queue="nobody")))
    if obstacle == "names it":
        save({"kind": "run_pipeline", "pipeline": b})
    elif obstacle == "is not over":
        start(Pipeline.objects.named(b))
    git.write("a.yaml", a, one=value("2", after="nothing" * (obstacle == "no Step")))
    assert obstacle in local("apply", git.folder, "--prune", fails=True)
    assert [Pipeline.objects.named(name).version.number for name in (a, b)] == [1, 1]
    for run in Pipeline.objects.named(b).runs.all():
        local("runs", "cancel", run.id)


def test_another_repository_takes_a_pipeline_only_when_told_to(local, git, name, tmp_path):
    local("apply", git.write("a.yaml", name))
    other = Repository(tmp_path / "second").write("a.yaml", name, one=value("2"))
    assert "--take-over" in local("apply", other, fails=True)
    assert f"taken over from {repository_name(git.origin)}" in local("apply", other, "--take-over")
    assert "--take-over" in local("apply", git.folder, fails=True)


def test_an_edit_by_hand_is_overwritten_only_when_told_to(local, git, name):
    local("apply", file := git.write("a.yaml", name))
    edit(name)
    assert "changes by bo" in local("apply", file, fails=True)
    assert local("apply", file, "--overwrite") == f"{name}: updated (overwrites version 2, by bo)\n"
    assert local("apply", git.write("a.yaml", name, one=value("2"))) == f"{name}: updated\n"


def test_a_pipeline_from_the_browser_moves_into_git_by_its_export(local, git):
    name = save(value("7")).name
    file = git.write("a.yaml", name)
    assert "--overwrite" in local("apply", file, fails=True)
    file.write_text(local("export", name))
    assert local("apply", file, "--read-only") == f"{name}: unchanged (read-only)\n"


def test_a_read_only_pipeline_is_changed_by_its_repository_alone(local, api, web, git, name):
    local("apply", git.write("a.yaml", name))
    draft = web.post(f"/pipelines/{name}/edit/").url
    assert local("apply", git.write("a.yaml", name, one=value("2")), "--read-only") == f"{name}: updated (read-only)\n"
    changed = {"pipeline": name, "steps": {"a": value("3")}}
    refusals = [
        api.refusal("PUT", f"/pipelines/{name}", base_version=2, definition=changed)[1],
        api.refusal("POST", f"/pipelines/{name}/versions/1/restore", base_version=2)[1],
        api.refusal("DELETE", f"/pipelines/{name}")[1],
        local("apply", "-", stdin=json.dumps(changed), fails=True),
        web.post(f"/pipelines/{name}/edit/").text,
        web.post(f"{draft}yaml/", {"yaml": json.dumps(changed)}, follow=True).text,
        web.post(f"/pipelines/{name}/delete/", follow=True).text,
    ]
    assert ["is read-only" in refusal for refusal in refusals] == [True] * 7
    assert api("POST", f"/pipelines/{name}/pause")["version"] == 2
    assert local("apply", git.write("a.yaml", name, one=value("4"))) == f"{name}: updated\n"
    assert Pipeline.objects.named(name).is_read_only
    local("apply", git.folder, "--editable")
    edit(name)


def test_a_draft_is_refused_once_its_pipeline_is_read_only(local, web, git, name):
    local("apply", file := git.write("a.yaml", name))
    draft = web.post(f"/pipelines/{name}/edit/").url
    local("apply", file, "--read-only")
    changed = json.dumps({"pipeline": name, "steps": {"a": value("3")}})
    assert "is read-only" in web.post(f"{draft}yaml/", {"yaml": changed}, follow=True).text


@pytest.mark.parametrize(
    "url",
    [
        "git@Example.com:data/etl.git\n",
        "https://example.com/data/etl/",
        "https://ci:s3/cr@t@example.com/data/etl.git",
        "ssh://git@example.com:2222/data/etl.git",
    ],
)
def test_a_repository_has_one_name_however_it_is_cloned(url):
    assert repository_name(url) == "example.com/data/etl"


def test_one_file_serves_test_and_production(hub, hive, sandbox, database, name):
    source, live = (connect(sandbox.addresses()["mysql"]) for _ in range(2))
    shared.set_variable(f"{name}_db", source, False, "tester")
    shared.set_variable(f"{name}_raw", database, False, "tester")
    ends = {"connection": f"{{{{ var.{name}_db }}}}", "table": "shop.products", "where": "id = 1"}
    pipeline = save(copy(ends, f"{{{{var.{name}_raw}}}}.{name}_{{{{ ds_nodash }}}}"))
    written, first = pipeline.definition.content, wait(start(pipeline))
    assert step(first).attempt.published_table == f"{database}.{name}_{first.ds.replace('-', '')}"

    shared.set_variable(f"{name}_db", live, False, "ops")
    pipeline = Pipeline.objects.named(pipeline.name)
    assert (pipeline.version.number, pipeline.version.author, pipeline.definition.content) == (2, "tester", written)
    assert {c.name for c in pipeline.connections.all()} == {live, "hiveserver2_default"}
    assert [v.definition.step("step").source.connection for v in (first.version, pipeline.version)] == [source, live]
    assert library.save(written, "tester")[1] == "unchanged"


@pytest.mark.parametrize(
    ("new", "is_secret", "message"),
    [
        ("nowhere", False, "There is no Connection “nowhere”"),
        ("storage_default", False, "Choose one that is"),
        (" ", False, "does not hold a name"),
        ("{{ ds }}", False, "does not hold a name"),
        ("mysql_default", True, "is secret"),
    ],
)
def test_a_variable_cannot_break_a_pipeline_that_has_it_in_a_name(hub, name, new, is_secret, message):
    variable = shared.set_variable(name, "mysql_default", False, "tester")
    pipeline = save(sql("SELECT 1", f"{{{{ var.{name} }}}}"))
    with pytest.raises(Problem, match=f"(?s)would break Pipeline {pipeline}.*{message}"):
        shared.set_variable(name, new, is_secret, "tester")
    with pytest.raises(Problem, match="uses it"):
        shared.delete(variable, "tester")
    assert hub.value(pipeline) == 1


def test_a_variable_in_a_tables_name_cannot_become_secret(hub, name):
    shared.set_variable(name, "raw", False, "tester")
    save(copy("shop.products", f"{{{{ var.{name} }}}}.products"))
    with pytest.raises(Problem, match="cannot be secret"):
        shared.set_variable(name, "raw", True, "tester")


@pytest.mark.parametrize(
    ("connection", "message"),
    [("db_{{ var.nothing }}", "no variable “nothing”"), ("{{ params.db }}", "may hold only variables")],
)
def test_a_connections_name_holds_no_other_template(hub, connection, message):
    with pytest.raises(Problem, match=message):
        save(sql("SELECT 1", connection))
