"""What every kind of storage must do, and how each fails."""

import json
import os
import random
import time

import pytest

from connections.connectors.errors import Problem, Transient
from connections.connectors.storage import remote
from connections.connectors.storage.base import Storage, new_folder
from connections.connectors.storage.s3_driver import PART_BYTES
from connections.models import connector_named
from hivehub import processes
from hivehub.sandbox.hdfs import Hdfs
from hivehub.sandbox.profiles.lake import ACCESS_KEY
from pipelines.engine import commands
from tests.support import fakes
from tests.support.clusters import checked, diagnosis, pinned
from tests.support.hub import background, connect, copy, start, unique
from tests.support.places import open_place
from tests.support.waiting import until

LARGE = random.Random(1).randbytes(2 * PART_BYTES + 5)


@pytest.fixture(params=["folder", "webhdfs", "httpfs", "s3", "sftp"])
def storage(request, storage_of):
    return connector_named(storage_of(request.param), Storage)


@pytest.fixture(scope="module")
def lake(cluster):
    return cluster("lake")


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(remote, "PAUSES", (0, 0))


def made(storage):
    storage.make(folder := new_folder("test", "staging"))
    return folder


def put(storage, path, content):
    with storage.create(path) as file:
        file.write(content)


def got(storage, path):
    with storage.open(path) as file:
        return file.read()


def test_its_test_passes(storage):
    assert "Delete it" in checked(storage.name)


def test_files_of_any_size_come_back(storage):
    folder = made(storage)
    storage.make(folder)
    assert storage.files(folder) == []
    files = {f"{folder}/{size} é+%.bin": LARGE[:size] for size in (0, 1, PART_BYTES, len(LARGE))}
    for path, content in files.items():
        put(storage, path, content)
        assert (storage.size(path), got(storage, path) == content) == (len(content), True)
    assert storage.files(folder) == sorted(files)
    with storage.open(list(files)[-1]) as file:
        file.seek(-7, os.SEEK_END)
        assert (file.read(3), file.read(99), file.read(1)) == (LARGE[-7:-4], LARGE[-4:], b"")
    storage.remove(folder)


def test_moving_and_removing_may_be_repeated(storage):
    first, second = made(storage), made(storage)
    put(storage, f"{first}/a", b"one")
    for _ in range(2):
        storage.move(f"{first}/a", f"{second}/a")
    assert (storage.files(first), storage.files(second)) == ([], [f"{second}/a"])
    storage.duplicate(f"{second}/a", f"{first}/b")
    for _ in range(2):
        storage.remove(second)
    assert got(storage, f"{first}/b") == b"one"
    with pytest.raises(Problem):
        got(storage, f"{second}/a")


def test_a_move_that_did_not_happen_raises(storage):
    folder = made(storage)
    with pytest.raises(Problem):
        storage.move(f"{folder}/missing", f"{folder}/b")


def test_it_knows_its_own_folders_in_what_hive_reports(storage):
    folder = new_folder("test", "tables")
    assert storage.own_folder(storage.uri(folder), "test") == folder
    assert storage.own_folder(storage.uri(folder), "other") is None
    assert storage.own_folder(f"gs://elsewhere/hivehub/{folder}", "test") is None


@pytest.fixture(params=["httpfs", "s3", "sftp"])
def relayed(request, storage_of, sandbox, cluster):
    """Storage behind a relay, which counts what is sent and cuts once it reaches `cut_at`."""
    kind, meter = request.param, type("Meter", (), {"sent": 0, "cut_at": []})()
    cluster("ssh" if kind == "sftp" else "lake")

    def on_request(data):
        meter.sent += len(data)
        return not (meter.cut_at and meter.sent > meter.cut_at[0] and meter.cut_at.pop(0))

    with fakes.relay(sandbox.port({"httpfs": "lake httpfs", "s3": "s3 s3", "sftp": "ssh"}[kind]), on_request) as relay:
        where = {"httpfs": {"hosts": f"localhost:{relay.port}"}, "s3": {"endpoint": f"http://127.0.0.1:{relay.port}"}}
        yield connector_named(storage_of(kind, **where.get(kind, {"port": relay.port})), Storage), meter


def test_an_upload_runs_while_its_file_is_written_and_outlasts_cuts(relayed):
    storage, meter = relayed
    path, meter.cut_at = f"{made(storage)}/large", [PART_BYTES + 1_000_000, 2 * PART_BYTES]
    with storage.create(path) as file:
        file.write(LARGE[:-100])
        until(lambda: meter.sent > PART_BYTES)
        file.write(LARGE[-100:])
    assert not meter.cut_at and got(storage, path) == LARGE


def test_an_upload_that_keeps_failing_raises(relayed):
    storage, meter = relayed
    folder, meter.cut_at = made(storage), [1_000_000 * n for n in range(1, 4)]
    with pytest.raises(Transient):
        put(storage, f"{folder}/large", LARGE)


@pytest.mark.parametrize("kind", ["s3", "webhdfs"])
@pytest.mark.matrix
def test_a_worker_killed_while_uploading_leaves_the_table_as_it_was(hub, cluster, storage_of, sandbox, kind, tmp_path):
    with open_place(cluster, storage_of, sandbox, "lake", kind) as place:
        storage, queue = connector_named(place.storage, Storage), unique("q")
        target = place.target(table := f"{place.hive.database}.t")
        hub.succeed(copy({"query": "SELECT 1 AS id, 'old' AS body"}, target))
        slow = "SELECT 2 id, TO_BASE64(RANDOM_BYTES(999)) body FROM shop.page_views WHERE id < 40000 OR !SLEEP(0.01)"
        run = start(copy({"query": slow}, target, queue=queue))
        with background("worker", "--queue", queue, log=tmp_path / "log") as worker:
            until(lambda: run.step_runs.filter(attempts__rows_written__gt=10_000).exists())
            time.sleep(0.5)
            for process in [*worker.children(recursive=True), worker]:
                process.kill()
        assert place.hive.rows(table) == [(1, "old")]
        [left] = run.step_runs.get().attempt.leftover_set.all()
        storage.remove(folder := left.uri.removeprefix(f"{storage.root_uri}/"))
        if kind == "s3":
            assert not storage.driver()._call("list_multipart_uploads", Prefix=f"hivehub/{folder}").get("Uploads")
        commands.cancel(run, "tester")


@pytest.mark.matrix
def test_s3_lists_and_deletes_past_one_page(storage_of):
    storage = connector_named(storage_of("s3"), Storage)
    folder = made(storage)
    for number in range(1005):
        storage.driver().upload(f"{folder}/{number}", lambda size: iter([b"x"]))
    assert len(storage.files(folder)) == 1005
    storage.remove(folder)
    assert storage.files(folder) == []


def test_s3_takes_the_machines_role(lake, sandbox, monkeypatch):
    role = {"Code": "Success", "AccessKeyId": ACCESS_KEY, "SecretAccessKey": sandbox.password, "Token": ""}
    role["Expiration"] = "2999-01-01T00:00:00Z"
    keyless = {"auth": "role", "access_key": "", "secret_key": ""}
    for name in [name for name in os.environ if name.startswith("AWS_") and "METADATA" not in name]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
    assert "no AWS role" in diagnosis(lake.s3, **keyless)

    def metadata(method, path, headers, body):
        return 200, [], json.dumps(role).encode() if path.endswith("/etl") else b"etl"

    with fakes.web_server(metadata) as server:
        monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", f"http://127.0.0.1:{server.port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "false")
        assert "Delete it" in checked(connect(lake.s3, **keyless))


def test_what_is_wrong_with_s3_is_named(lake, sandbox):
    assert "secret access key" in diagnosis(lake.s3, secret_key="wrong")
    assert "access key ID" in diagnosis(lake.s3, access_key="other")
    assert "no bucket “nothing”" in diagnosis(lake.s3, bucket="nothing")
    assert "does not speak TLS" in diagnosis(lake.s3, endpoint=f"https://127.0.0.1:{sandbox.port('s3 s3')}")


@pytest.mark.parametrize("kind", ["webhdfs", "s3", "sftp"])
def test_storage_is_reached_through_a_tunnel(cluster, storage_of, kind):
    assert "through" in checked(storage_of(kind, tunnel=pinned(cluster("ssh").ssh)))["Connect"]


def test_hdfs_follows_a_failover_even_during_an_upload(lake, sandbox):
    storage, hdfs = connector_named(connect(lake.webhdfs), Storage), Hdfs(sandbox, "lake")
    folder = made(storage)
    try:
        with storage.create(f"{folder}/large") as file:
            file.write(LARGE[:-100])
            hdfs.activate("nn2")
            file.write(LARGE[-100:])
        assert got(storage, f"{folder}/large") == LARGE
        assert "not active" in diagnosis(lake.webhdfs, hosts=hdfs.address("nn1 web"))
    finally:
        hdfs.activate("nn1")
    assert storage.files(folder) == [f"{folder}/large"]


def namenode_that_sends_to(port):
    def answer(method, path, headers, body):
        if "op=CREATE" in path:
            return 307, [("Location", f"http://127.0.0.1:{port}{path}&delegation=canary")], b""
        return 200, [], b'{"boolean": true}'

    return fakes.web_server(answer)


def test_an_unreachable_datanode_is_named(hub):
    with namenode_that_sends_to(port := processes.free_port()) as namenode:
        said = diagnosis(f"webhdfs://127.0.0.1:{namenode.port}/data")
    assert f"DataNode 127.0.0.1:{port}, which cannot be reached" in said and "canary" not in said


def test_a_standby_that_shows_only_at_the_second_step_is_passed_over(lake, name):
    standby, heard = {"RemoteException": {"exception": "StandbyException", "message": "WRITE is not supported"}}, []
    settings = {"auth": "password", "password": "x", "path": f"/hivehub/{name}"}
    real = connector_named(connect(lake.webhdfs, **settings), Storage)
    path = f"{made(real)}/a"
    with (
        fakes.web_server(lambda *request: heard.append(request) or (403, [], json.dumps(standby).encode())) as datanode,
        namenode_that_sends_to(datanode.port) as namenode,
    ):
        both = connect(lake.webhdfs, hosts=f"127.0.0.1:{namenode.port}, {real.hosts}", **settings)
        put(connector_named(both, Storage), path, b"1")
    assert got(real, path) == b"1"
    assert [headers.get("Authorization") for _, _, headers, _ in heard] == [None]


@pytest.mark.matrix
@pytest.mark.parametrize("kind", ["webhdfs", "httpfs"])
def test_a_default_acl_of_hdfs_holds_for_new_folders(storage_of, sandbox, kind, name):
    owner, granted, other = (
        connector_named(storage_of(kind, path=f"/hivehub/{name}", user=user), Storage)
        for user in ("etl", "hive", "guest")
    )
    owner.make("")
    rights = "user:hive:rwx,default:user:hive:rwx,other::---,default:other::---"
    Hdfs(sandbox, "lake").command("org.apache.hadoop.fs.FsShell", "-setfacl", "-m", rights, owner.path)
    put(granted, path := f"{made(owner)}/a", b"1")
    with pytest.raises(Problem, match="denied"):
        got(other, path)


def test_what_is_wrong_with_hdfs_is_named(lake, sandbox, name):
    hdfs, root = Hdfs(sandbox, "lake"), f"/hivehub/{name}"
    private = {"path": root, "hive_uri": f"hdfs://sandbox{root}"}
    storage = connector_named(connect(lake.webhdfs, **private), Storage)
    storage.make("")
    hdfs.command("org.apache.hadoop.fs.FsShell", "-chmod", "700", root)
    assert "denied this user" in diagnosis(lake.webhdfs, user="guest", **private)
    assert "HDFS denies user" in diagnosis(lake.hiveserver2, storage=storage.name)
    assert "which cluster" in diagnosis(lake.hiveserver2, storage=connect(lake.webhdfs, hive_uri=""))
    assert "did not answer as WebHDFS" in diagnosis(lake.webhdfs, hosts=hdfs.address("nn1 rpc"))
    assert "not set up to read" in diagnosis(sandbox.addresses()["hiveserver2"], storage=connect(lake.s3))
