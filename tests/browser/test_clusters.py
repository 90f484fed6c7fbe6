"""A cluster behind Kerberos and an SSH host, set up by clicking alone."""

import re

from playwright.sync_api import expect

from connections.models import Connection
from tests.browser.actions import add_connection, check_and_save, field, follow, press, run_is, sees
from tests.support.hub import copy, save


def upload(page, label, path):
    page.get_by_label(f"{label} from a file").set_input_files(path)


def test_a_secure_cluster_is_connected_with_uploaded_files(page, hub, cluster, name):
    ssh, secure = cluster("ssh"), cluster("kerberos")
    add_connection(page, "SSH", edge := f"{name}_edge", re.sub(r":\w+@", "@", ssh.ssh))
    upload(page, "Private key", ssh.key)
    expect(field(page, "Private key")).to_have_value(re.compile("PRIVATE KEY"))
    press(page, "Test")
    sees(page, "It is pinned from now on.")
    expect(field(page, "Host key")).to_have_value(re.compile("^ssh-ed25519 SHA256:"))
    press(page, "Save")
    sees(page, "Saved")

    add_connection(page, "Kerberos login", login := f"{name}_etl")
    field(page, "Principal").fill("etl@EXAMPLE.COM")
    field(page, "KDC").fill(secure.kerberos.rpartition("=")[2])
    field(page, "SSH tunnel").select_option(edge)
    upload(page, "Keytab", secure.authority)
    press(page, "Test")
    sees(page, "That is not a keytab")
    upload(page, "Keytab", secure.keytab)
    check_and_save(page)

    add_connection(page, "HDFS storage", hdfs := f"{name}_hdfs", secure.webhdfs)
    expect(field(page, "Password")).to_be_hidden()
    field(page, "Kerberos login").select_option(login)
    field(page, "SSH tunnel").select_option(edge)
    press(page, "Test")
    sees(page, "upload its authority")
    upload(page, "Certificate authority", secure.authority)
    check_and_save(page)

    add_connection(page, "HiveServer2", hive := f"{name}_hive", secure.http)
    field(page, "Kerberos login").select_option(login)
    field(page, "SSH tunnel").select_option(edge)
    field(page, "Storage").select_option(hdfs)
    field(page, "Transport").select_option("binary")
    press(page, "Test")
    sees(page, "speaks HTTP on this port")
    field(page, "Transport").select_option("http")
    check_and_save(page)

    steps = {
        "copy": copy("shop.customers", {"connection": hive, "table": name}),
        "job": {"kind": "ssh", "connection": edge, "command": "echo copied {{ ds }}", "after": "copy"},
    }
    page.goto(hub.url + save(steps).get_absolute_url())
    press(page, "Run now")
    run_is(page, "Succeeded")
    sees(page, "Z copied")

    page.goto(f"{hub.url}/connections/{edge}/")
    sees(page, "Replace")
    assert "PRIVATE KEY-----\n" not in page.content()
    press(page, "Save")
    sees(page, "Saved")
    assert set(Connection.objects.named(edge).secrets) == {"private_key"}


def test_a_form_shows_only_what_its_choices_use(page, hub, cluster, sandbox, name):
    add_connection(page, "S3 storage", name, "s3://ID:secret%2Fkey@lake/raw?region_name=eu-west-1")
    expect(field(page, "Secret access key")).to_have_value("secret/key")
    field(page, "Login").select_option("role")
    expect(field(page, "Secret access key")).to_be_hidden()
    sees(page, "Endpoint")

    add_connection(page, "Hive CLI", name, "hive-cli://hs?hive_cli_params=--hiveconf a=1 --silent")
    sees(page, "Not used: hive_cli_params --silent")
    expect(field(page, "--hiveconf")).to_have_value("a=1")
    field(page, "Transport").select_option("http")
    expect(field(page, "Port")).to_have_value("10001")

    add_connection(
        page, "SFTP storage", name, cluster("ssh").ssh.replace("ssh", "sftp", 1) + str(sandbox.subfolder("sftp"))
    )
    press(page, "Save")
    sees(page, "It is pinned from now on.")
    follow(page, name)
    expect(field(page, "Host key")).to_have_value(re.compile("^ssh-ed25519 SHA256:"))
