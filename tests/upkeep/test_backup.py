"""Backups of a serving HiveHub, restored into empty homes."""

import json
import sqlite3
import stat
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import connection

from hivehub.upkeep import backup
from pipelines import shared
from pipelines.engine import firing, worker
from pipelines.models import Leftover
from pipelines.transfer import publish
from tests.support.hub import cli, copy, save, start, unique, value, wait
from tests.support.waiting import until
from tests.transfers.test_recovery import Killed, give_up_on
from tests.upkeep.test_sweep import make_due_and_sweep

SECRET = "print(__import__('pipelines.models').models.Variable.objects.get(name='word').value)"


def backed_up(folder):
    done = cli("backup", folder)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def rows_in(file, table):
    with zipfile.ZipFile(file) as archive:
        columns = json.loads(archive.read("manifest.json"))["tables"][table]["columns"]
        lines = archive.read(backup.member(table)).splitlines()
    return [dict(zip(columns, json.loads(line), strict=True)) for line in lines]


def altered(file, copy_to, member, change):
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(copy_to, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return copy_to


@pytest.mark.parametrize("kind", ["postgresql", "sqlite"])
@pytest.mark.first_case
def test_a_restored_home_is_paused_runs_pipelines_and_harms_no_table(
    hub, hive, mysql, table, new_home, tmp_path, monkeypatch, kind
):
    mysql.fill(table, "id INT PRIMARY KEY", [(1,)])
    appended, queue = f"{table}_log", unique("q")
    appending = save(copy(table, appended, mode="append", watermark="id"), schedule="0 0 29 2 *")
    hub.succeed(appending)
    replacing = hub.succeed(copy(table), schedule="0 0 29 2 *").pipeline
    firing.set_paused(paused_before := save(value("1"), schedule="0 0 29 2 *"), True, "tester")

    # The backup catches a publish that is recorded, but not yet made.
    def die(*arguments):
        raise Killed

    cut_off = start(copy(table, queue=queue))
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(publish, "publish", die)
        worker.work(queue)
    file = backed_up(tmp_path)
    give_up_on(cut_off)
    until(lambda: worker.work(queue))
    assert wait(cut_off).status == "succeeded"
    mysql(f"INSERT INTO {table} VALUES (2)")
    hub.succeed(appending)
    hub.succeed(replacing)
    make_due_and_sweep(Leftover.objects.filter(target__identity__endswith=f" {table}"))

    home = new_home(kind)
    assert "All are paused" in home("restore", file)
    assert "deletes nothing" in home.refusal("sweep")
    with home.serving():
        assert json.loads(home("runs", "show", cut_off.id, "--json"))["status"] == "cancelled"
        unpaused = "from pipelines.models import *; print(*Pipeline.objects.filter(is_paused=False))"
        assert home.python(unpaused) == ""
        assert "later batches" in json.loads(home.ask("run", appending, "--wait", "--json").stdout)["error"]
        assert hive.rows(table) == hive.rows(appended) == [(1,), (2,)]
        mysql(f"INSERT INTO {table} VALUES (3)")
        home("run", replacing, "--wait")
        assert hive.rows(table) == [(1,), (2,), (3,)]
    resume = f"""
        from pipelines.engine import restoring, sweep
        from pipelines.models import *
        restoring.resume("tester")
        Leftover.objects.exclude(target__identity__endswith=" {table}").delete()
        Leftover.objects.update(keep_until="2000-01-01 00:00Z")
        sweep.sweep()
        print(*Pipeline.objects.exclude(next_run_at=None))
    """
    scheduled = home.python(resume).split()
    assert {appending.name, replacing.name} <= set(scheduled) and paused_before.name not in scheduled
    assert hive.rows(table) == [(1,), (2,), (3,)]

    again = home("backup").strip()
    for unchanged in ("pipelineversion", "logchunk", "variable"):
        first, second = (rows_in(each, f"pipelines.{unchanged}") for each in (file, again))
        assert [row | {"sealed_value": ""} for row in first] == [
            row | {"sealed_value": ""} for row in second[: len(first)]
        ]
    assert [row["rows"] for row in rows_in(file, "pipelines.watermark")] == [
        row["rows"] for row in rows_in(again, "pipelines.watermark")
    ]


def test_a_backup_is_of_one_moment_and_holds_up_no_run(hub, tmp_path, monkeypatch):
    write_table, runs = backup._write_table, []

    def run_one():
        with closing(connection):
            return hub.succeed(value("1"))

    def write_between_runs(model, lines):
        if model._meta.model_name in ("run", "steprun", "attempt"):
            with ThreadPoolExecutor() as another:
                runs.append(another.submit(run_one).result().id)
        return write_table(model, lines)

    before = hub.succeed(value("1"))
    monkeypatch.setattr(backup, "_write_table", write_between_runs)
    backup.write(file := tmp_path / "backup.zip", with_keys=True)
    assert len(runs) == 3 and stat.S_IMODE(file.stat().st_mode) == 0o600
    assert rows_in(file, "pipelines.run")[-1]["id"] == rows_in(file, "pipelines.steprun")[-1]["run_id"] == before.id


def test_what_cannot_be_restored_leaves_the_home_empty(state, new_home, tmp_path):
    shared.set_variable("word", "swordfish", True, "tester")
    file, home = backed_up(tmp_path), new_home()

    def manifest_with(**changes):
        def change(content):
            return json.dumps(json.loads(content) | changes)

        return altered(file, tmp_path / "other.zip", "manifest.json", change)

    assert "nothing to back up" in home.refusal("backup")
    assert "already exists" in cli("backup", file).stderr
    assert "cannot write" in cli("backup", tmp_path / "no" / "folder.zip").stderr
    assert "has format 2" in home.refusal("restore", manifest_with(format=2))
    assert "newer HiveHub" in home.refusal("restore", manifest_with(migrations=[["pipelines", "0099_later"]]))
    short = altered(file, tmp_path / "short.zip", backup.member("pipelines.variable"), lambda content: b"")
    assert "damaged" in home.refusal("restore", short)
    assert "not a HiveHub backup" in home.refusal("restore", __file__)
    home("restore", file)
    assert home.python(SECRET) == "swordfish"
    assert "overwrites nothing" in home.refusal("restore", file)


def test_a_backup_without_keys_needs_them(new_home, tmp_path):
    old, new, file = new_home(), new_home(), tmp_path / "backup.zip"
    old("variables", "set", "word", "swordfish", "--secret")
    old("backup", file, "--without-keys")
    with zipfile.ZipFile(file) as archive:
        content = b"".join(map(archive.read, archive.namelist())).decode()
    assert "swordfish" not in content and old.keys["encryption_keys"][0] not in content
    assert "--keys" in new.refusal("restore", file)
    new("restore", file, "--keys", old.folder / "keys.json")
    assert new.python(SECRET) == "swordfish"


@pytest.mark.matrix
def test_lost_keys_cost_only_the_secrets(new_home, tmp_path):
    old, new, file = new_home(), new_home(), tmp_path / "backup.zip"
    old("variables", "set", "word", "swordfish", "--secret")
    old("backup", file, "--without-keys")
    new("restore", file, "--despite-lost-keys")
    assert "No key opens Variable “word”" in new.ask("doctor").stdout
    new("variables", "set", "word", "anew", "--secret")
    assert new.python(SECRET) == "anew"


def test_an_upgrade_backs_up_first_and_an_older_hivehub_refuses(new_home):
    home = new_home()
    home.python(
        """
        from django.core.management import call_command
        from pipelines import shared
        shared.set_variable("word", "swordfish", True, "tester")
        call_command("migrate", "sessions", "zero")
        """
    )
    assert "older HiveHub" in home.ask("doctor").stdout and not (home.folder / "backups").exists()
    (in_the_way := home.folder / "backups").touch()
    assert "backups" in home.refusal("variables", "list") and "older HiveHub" in home.ask("doctor").stdout
    in_the_way.unlink()
    assert "word" in home("variables", "list")
    [file] = (home.folder / "backups").glob("before-upgrade-*.zip")
    with zipfile.ZipFile(file) as archive:
        assert "sessions" not in archive.read("manifest.json").decode()

    # An older backup is restored at its own schema, and then upgraded.
    (other := new_home())("pools", "list")
    other("restore", file)
    assert other.python(SECRET) == "swordfish" and "`hivehub resume`" in other.ask("doctor").stdout

    with closing(sqlite3.connect(home.folder / "hivehub.sqlite3", autocommit=True)) as database:
        database.execute("INSERT INTO django_migrations VALUES (999, 'pipelines', '0099_later', '2030-01-01')")
    assert "A newer HiveHub has upgraded this database" in home.refusal("serve")
