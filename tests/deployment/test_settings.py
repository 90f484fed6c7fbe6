"""Settings as people really give them."""

import json
import os
import subprocess
import sys

import pytest
from django.test import RequestFactory

from hivehub.proxy import BehindProxy
from tests.support.hub import cli


def settings_with(folder, **env):
    show = "import json, hivehub.settings as s; print(json.dumps(vars(s), default=str))"
    env = os.environ | {"HIVEHUB_HOME": str(folder)} | env
    return json.loads(subprocess.check_output([sys.executable, "-c", show], env=env))


def test_files_spaces_case_and_empty_values(tmp_path):
    (tmp_path / "password").write_text("$p@ss/word\r\n")
    (tmp_path / ".env").write_text(
        "HIVEHUB_URL=HTTPS://Hub.Example.com:443/\r\nHIVEHUB_STOP_SECONDS= 7 \r\n", "utf-8-sig"
    )
    found = settings_with(
        tmp_path,
        DATABASE_URL="postgresql://hub@db.example.com/hub?sslmode=require",
        REDIS_URL="rediss://etl@redis.example.com:6380/2",
        HIVEHUB_DATABASE_PASSWORD_FILE=str(tmp_path / "password"),
        HIVEHUB_REDIS_PASSWORD="$p@ss/word",
        HIVEHUB_WORKER_SLOTS="",
        HIVEHUB_ALLOWED_HOSTS="a.example.com, b.example.com",
    )
    database = found["DATABASES"]["default"]
    assert (database["PASSWORD"], database["OPTIONS"]) == ("$p@ss/word", {"sslmode": "require"})
    assert found["REDIS_URL"] == "rediss://etl:%24p%40ss%2Fword@redis.example.com:6380/2?ssl_cert_reqs=required"
    assert (found["CSRF_TRUSTED_ORIGINS"], found["SECURE_SSL_REDIRECT"]) == (["https://hub.example.com"], True)
    assert found["ALLOWED_HOSTS"][3:] == ["hub.example.com", "a.example.com", "b.example.com"]
    assert (found["WORKER_SLOTS"], found["STOP_SECONDS"]) == (4, 7)


@pytest.mark.parametrize(
    ("name", "text", "remedy"),
    [
        ("HIVEHUB_URL", "hub.example.com", "with its scheme"),
        ("HIVEHUB_URL", "https://example.com/hub", "without a path"),
        ("HIVEHUB_WORKER_SLOTS", "many", "a whole number"),
        ("HIVEHUB_WORKER_SLOTS", "0", "1 or more"),
        ("HIVEHUB_SECRET_KEY_FILE", "/no/such/file", "cannot be read"),
        ("DATABASE_URL", "mysql://root:hunter2@db.example.com/hub", "postgresql://"),
        ("DATABASE_URL", "postgresql://hub:hunter2/x@db.example.com/hub", "Percent-encode"),
        ("REDIS_URL", "redis.example.com:6379", "redis://"),
        ("REDIS_URL", "redis://:hunter2/x@redis.example.com", "Percent-encode"),
    ],
)
def test_a_bad_setting_is_named_with_its_remedy(tmp_path, name, text, remedy):
    result = cli("check", env={"HIVEHUB_HOME": str(tmp_path), name: text})
    assert result.stderr.startswith(f"Error: {name} ") and remedy in result.stderr
    assert "hunter2" not in result.stderr


def test_check_deploy_says_what_a_plain_site_lacks(tmp_path):
    result = cli("check", "--deploy", env={"HIVEHUB_HOME": str(tmp_path)})
    assert (result.returncode, "HIVEHUB_URL" in result.stderr) == (1, True)


def test_a_worker_without_redis_says_so(tmp_path):
    assert "Set REDIS_URL" in cli("worker", env={"HIVEHUB_HOME": str(tmp_path)}).stderr


def test_lost_keys_can_be_given_up(tmp_path):
    env = {"HIVEHUB_HOME": str(tmp_path)}
    assert cli("pools", "set", "kept", 1, env=env).returncode == 0
    (tmp_path / "keys.json").unlink()
    assert "hivehub adopt-keys" in cli("pools", "list", env=env).stderr
    assert cli("adopt-keys", "--yes", env=env).returncode == 0
    assert "kept" in cli("pools", "list", env=env).stdout


@pytest.mark.parametrize(
    ("proxies", "forwarded", "client"),
    [
        (0, "192.0.2.1", "127.0.0.1"),
        (1, "192.0.2.66, 192.0.2.1", "192.0.2.1"),
        (2, "192.0.2.66, 2001:db8::1, 192.0.2.9", "2001:db8::1"),
        (2, "192.0.2.1", "127.0.0.1"),
        (1, "unknown", "127.0.0.1"),
    ],
)
def test_only_the_proxies_word_on_the_client_counts(settings, proxies, forwarded, client):
    settings.PROXIES = proxies
    request = RequestFactory().get("/", headers={"X-Forwarded-For": forwarded})
    assert BehindProxy(lambda request: request.META["REMOTE_ADDR"])(request) == client
