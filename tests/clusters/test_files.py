"""People's own files, in every kind of storage."""

import os
import secrets
from pathlib import Path

import pytest
import smbclient

from connections.connectors import network
from connections.connectors.errors import Problem
from connections.connectors.storage import paths
from connections.connectors.storage.base import Storage
from connections.models import connector_named
from tests.files.conftest import load, save_as
from tests.support import fakes
from tests.support.clusters import checked, diagnosis, matrix, pinned
from tests.support.hub import connect, counts

KINDS = ["folder", "samba", "s3", "sftp", "webhdfs"]


def content_of(storage, path):
    with storage.open(path) as file:
        return file.read()


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_appears_whole_or_not_at_all(storage_of, kind, name):
    storage, path = connector_named(storage_of(kind), Storage), f"{name}/ü x/a.csv"
    old, new = b"old", secrets.token_bytes(6 << 20)
    with storage.publishing(path) as file:
        file.write(old)
        assert not paths.find(storage, f"{name}/**")
    with pytest.raises(Problem, match="halfway"), storage.publishing(path) as file:
        file.write(new)
        raise Problem("Stopped halfway.")
    assert content_of(storage, path) == old
    with storage.publishing(path) as file:
        file.write(new)
        assert content_of(storage, path) == old
    assert content_of(storage, path) == new
    assert [(entry.path, entry.size) for entry in storage.entries(f"{name}/ü x")] == [(path, len(new))]
    assert [(entry.name, entry.is_folder) for entry in storage.entries(name)] == [("ü x", True)]
    storage._remove(name)


@pytest.mark.parametrize(
    ("kind", "ending"), [("samba", "csv"), ("s3", "parquet"), matrix("sftp", "csv.bz2"), matrix("webhdfs", "parquet")]
)
def test_rows_go_out_to_a_file_and_come_back_once(hub, hive, storage_of, kind, ending, name, table):
    storage, query = (
        storage_of(kind),
        "SELECT pos AS id, CONCAT('0', pos) AS code FROM (SELECT POSEXPLODE(SPLIT(SPACE(24999), ' '))) t",
    )
    assert counts(hub.succeed(save_as({"query": query}, storage, f"{name}/a.{ending}"))) == (25_000,) * 3
    loading = load(storage, f"{name}/*", table, {"only_new": True}, mode="append")
    assert [counts(hub.succeed(loading))[2] for _ in range(2)] == [25_000, 0]
    assert hive.rows(table) == [(n, f"0{n}") for n in range(25_000)]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"password": "wrong"}, "refused user"),
        ({"share": "nothing"}, "has no share “nothing”"),
        ({"path": "nothing"}, "has no folder nothing"),
        ({"share": "archive"}, "may not read or write"),
    ],
)
def test_the_test_of_a_share_says_what_is_wrong(hub, cluster, settings, words):
    assert words in diagnosis(cluster("samba").samba, **settings)


def test_a_share_is_tested_encrypted_through_a_tunnel_or_only_for_reading(hub, cluster):
    samba = cluster("samba")
    stages = checked(connect(samba.samba, tunnel=pinned(cluster("ssh").ssh)))
    assert "through" in stages["Connect"] and "encrypted" in stages["Sign in"]
    assert "List the folder" in checked(connect(samba.samba, share="archive", read_only=True))
    assert not list(Path(samba.folder).glob(".hivehub*"))


def test_another_kind_of_server_is_not_taken_for_a_share(hub, monkeypatch):
    monkeypatch.setattr(network, "CONNECT_SECONDS", 1)
    with fakes.stranger(b"SSH-2.0-private-banner\r\n") as server:
        assert "did not answer as SMB" in diagnosis(f"smb://me@127.0.0.1:{server.port}/files")


def test_a_file_that_someone_has_open_stays_and_a_dead_workers_part_goes(storage_of, cluster, name):
    storage, folder = connector_named(storage_of("samba"), Storage), Path(cluster("samba").folder, name)
    folder.mkdir()
    (folder / "a.csv").write_text("old")
    (part := folder / f".hivehub-{'0' * 16}.part").touch()
    os.utime(part, (1e9, 1e9))
    login = {"username": storage.user, "password": storage.password, "port": storage.port}
    with (
        smbclient.open_file(rf"\\127.0.0.1\files\{name}\a.csv", **login),
        pytest.raises(Problem, match="open in a program"),
        storage.publishing(f"{name}/a.csv") as file,
    ):
        file.write(b"new")
    smbclient.reset_connection_cache()
    assert {file.name: file.read_text() for file in folder.iterdir()} == {"a.csv": "old"}
