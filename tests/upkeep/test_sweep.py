"""What killed workers and lost records leave in storage goes, and what a table uses never does."""

from datetime import timedelta

import pytest
from django.utils import timezone

from connections.connectors.hive.server import HiveServer2
from connections.connectors.storage.base import Storage, new_folder
from connections.models import Connection, connector_named
from hivehub import processes
from pipelines.engine import strays, sweep
from pipelines.models import Installation, Leftover, Target
from tests.clusters.conftest import storage_of  # noqa: F401
from tests.support.clusters import matrix
from tests.support.hub import connect, copy, start, unique
from tests.support.waiting import until
from tests.transfers.test_recovery import die_in, give_up_on


def make_due_and_sweep(leftovers):
    leftovers.update(keep_until=timezone.now())
    until(lambda: sweep.sweep() or not leftovers.exists())


def stray(storage, owner, area):
    storage.make(folder := new_folder(owner, area))
    with storage.create(f"{folder}/part") as file:
        file.write(b"PAR1 and no footer")
    return folder


def exists(storage, folder):
    return folder in storage.files(folder.rpartition("/")[0])


@pytest.mark.parametrize("kind", ["folder", "s3", "webhdfs", matrix("sftp")])
def test_staging_without_a_record_goes_after_a_day(hub, sandbox, storage_of, kind):  # noqa: F811
    storage, own = connector_named(storage_of(kind), Storage), Installation.own_name()
    hive = connect(sandbox.addresses()["hiveserver2"], storage=storage.name)
    doomed = [stray(storage, own, "staging"), stray(storage, "probe", "staging")]
    kept = [stray(storage, own, "tables"), stray(storage, unique("other").replace("_", ""), "staging")]
    strays.note_staging(hive)
    strays.note_staging(hive)
    sweep.sweep()
    assert all(exists(storage, folder) for folder in doomed)
    for folder in doomed:
        noted = Leftover.objects.filter(uri__endswith=folder)
        assert noted.get().keep_until > timezone.now() + timedelta(hours=23)
        make_due_and_sweep(noted)
    assert [exists(storage, folder) for folder in (*doomed, *kept)] == [False, False, True, True]
    for folder in kept:
        storage.remove(folder)


def test_the_folder_of_a_killed_worker_goes_even_if_hive_has_another_storage_by_then(
    hub, sandbox, table, monkeypatch, tmp_path
):
    hive = connect(sandbox.addresses()["hiveserver2"], storage="storage_default")
    run = start(copy("shop.products", {"connection": hive, "table": table}, queue=(queue := unique("q"))))
    die_in(monkeypatch, "will_publish", queue)
    leftovers = Leftover.objects.filter(attempt__step_run__run=run)
    storage = connector_named("storage_default", Storage)
    folder = storage.own_folder(leftovers.get().uri, Installation.own_name())
    strays.note_staging(hive)
    sweep.sweep()
    assert exists(storage, folder)
    saved = Connection.objects.filter(name=hive)
    saved.update(settings=saved.get().settings | {"storage": connect(f"file://{tmp_path}")})
    give_up_on(run)
    make_due_and_sweep(leftovers)
    assert not exists(storage, folder)


def test_a_dead_hive_is_asked_once_and_nothing_is_forgotten(hub, name, monkeypatch):
    asked, borrow = [], HiveServer2.borrow
    monkeypatch.setattr(HiveServer2, "borrow", lambda hive: asked.append(hive.name) or borrow(hive))
    dead = Connection.objects.named(connect(f"hive2://127.0.0.1:{processes.free_port()}", storage="storage_default"))
    storage, target = connector_named("storage_default", Storage), Target.objects.create(identity=f"nowhere d.{name}")
    uris = [storage.uri(new_folder(Installation.own_name(), "tables")) for _ in range(5)]
    facts = {"connection": dead, "target": target, "keep_until": timezone.now()}
    Leftover.objects.bulk_create(Leftover(uri=uri, **facts) for uri in uris)
    sweep.sweep()
    until(lambda: target.leftover_set.exclude(error="").count() == 5)
    assert asked.count(dead.name) <= 1
    dead.delete()


def test_the_folder_of_a_dropped_table_is_unused_and_that_of_a_renamed_one_is_not(
    hub, hive, database, table, monkeypatch
):
    from connections.connectors.hive.catalog import HiveCatalog

    # Other tests' databases would only take time.
    monkeypatch.setattr(HiveCatalog, "databases", lambda catalog: [f"{database}_few"])
    kept, dropped = f"{database}_few.kept", f"{database}_few.dropped"
    hub.succeed(
        {"a": copy("shop.products", {"table": kept, "partition": {"ds": "1"}}), "b": copy("shop.products", dropped)}
    )
    root, folder = hive.folder(kept), hive.folder(dropped)
    hive(f"DROP TABLE {dropped}")
    hive(f"ALTER TABLE {kept} RENAME TO {kept}_renamed")
    used = {
        root.name,
        *(row[0].split("/")[-2] for row in hive(f"SELECT INPUT__FILE__NAME FROM {kept}_renamed LIMIT 1")),
    }
    uris = strays.unused_table_folders(connector_named("hiveserver2_default", HiveServer2), are_to_go=True)
    unused, noted = {uri.rpartition("/")[2] for uri in uris}, Leftover.objects.filter(uri__in=uris)
    # Those of other tests' tables stay.
    noted.exclude(uri__endswith=folder.name).delete()
    assert len(used) == 2 and folder.name in unused and not used & unused and folder.exists()
    make_due_and_sweep(noted)
    assert not folder.exists() and hive(f"SELECT * FROM {kept}_renamed LIMIT 1")
    hive(f"DROP DATABASE {database}_few CASCADE")
