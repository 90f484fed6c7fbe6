"""docker-compose.yml and the Dockerfile, as far as they can be run without Docker."""

import json
import os
import re
import shutil
import ssl
import sys
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import psycopg
import pytest
import trustme
import urllib3
from psycopg import sql

from hivehub import processes
from hivehub.home import cache
from hivehub.sandbox import downloads
from tests.deployment.compose import DOCKERFILE, Stack, configuration
from tests.deployment.installing import ROOT, run
from tests.support.waiting import until

PARTS = ("web", "worker", "scheduler")


@contextmanager
def as_the_image_of_postgres_does(stack, server_url):
    """A user and a database from its variables, on the sandbox's server. Yields a connection to that database."""
    wanted = stack.services["postgres"]["environment"]
    user, name = sql.Identifier(wanted["POSTGRES_USER"]), sql.Identifier(wanted["POSTGRES_DB"])
    password = Path(stack.here(wanted["POSTGRES_PASSWORD_FILE"])).read_text().strip()
    with psycopg.connect(server_url, autocommit=True) as server:
        server.execute(t"DROP DATABASE IF EXISTS {name:i} WITH (FORCE)")
        server.execute(t"DROP ROLE IF EXISTS {user:i}")
        server.execute(t"CREATE ROLE {user:i} LOGIN PASSWORD {password:l}")
        server.execute(t"CREATE DATABASE {name:i} OWNER {user:i}")
    with psycopg.connect(server_url, dbname=wanted["POSTGRES_DB"], autocommit=True) as database:
        yield database


@contextmanager
def manuals_proxy(folder, port, web_port):
    """nginx, with the manual's own lines. Yields the context that trusts it."""
    authority, trust = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trust)
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(pem := folder / "tls.pem")
    site = re.search(r"(?s)```nginx\n(.*?)```", (ROOT / "docs/deployment.md").read_text())[1]
    site = re.sub(r"/etc/\S+\.pem", str(pem), site).replace(":8000", f":{web_port}")
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}")
    scratch = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    alone = "daemon off; master_process off;" + " user root;" * (os.geteuid() == 0)
    (conf := folder / "nginx.conf").write_text(
        f"{alone} pid {folder}/nginx.pid; events {{}} http {{ access_log off; {scratch} {site} }}"
    )
    nginx = downloads.conda_environment("nginx", ["nginx"]) / "bin/nginx"
    program = processes.Program("nginx", [str(nginx), "-e", "stderr", "-c", str(conf)], folder / "nginx.log")
    try:
        program.wait_until(process := program.start(), lambda: processes.is_listening(port))
        yield trust
    finally:
        processes.stop([process])


def test_the_stack_serves_behind_tls_and_copies_a_table(wheel, cluster, sandbox, hive, table, tmp_path):
    server_url, web_port, tls_port = cluster("postgres").postgres, processes.free_port(), processes.free_port()
    url = f"https://localhost:{tls_port}"
    ports = {8000: web_port, 6379: processes.free_port(), 5432: sandbox.port("postgres")}
    ports |= {3306: sandbox.port("mysql"), 10000: sandbox.port("hiveserver2")}
    programs = [wheel, downloads.redis() / "bin", downloads.mysql() / "bin", *cache().glob("postgres-*/bin")]
    with Stack(tmp_path, f"HIVEHUB_URL={url}\nHIVEHUB_WORKER_SLOTS=2\n", programs, ports) as stack:
        # The sandbox's MySQL has its password already, and one that exists must be kept.
        (tmp_path / "passwords/mysql").write_text(sandbox.password)
        stack.run("passwords")
        passwords = {file.read_text().strip() for file in (tmp_path / "passwords").iterdir()}
        assert len(passwords) == 3 and min(map(len, passwords)) >= 24
        database = stack.enter_context(as_the_image_of_postgres_does(stack, server_url))
        assert not stack.is_healthy("redis")
        stack.up("redis")
        assert "NOAUTH" in stack.exec("redis", "redis-cli", "-p", "6379", "ping").stdout
        assert all(map(stack.is_healthy, ("postgres", "mysql", "hive")))
        stack.up(*PARTS)
        stack.run("connections")
        assert "no issues (0 silenced)" in stack.exec("web", "hivehub", "check", "--deploy").stdout

        source, target = ({"connection": "mysql_default", "table": "shop.products"}, {"table": table})
        steps = {
            "copy": {"kind": "transfer", "source": source, "target": target | {"connection": "hiveserver2_default"}}
        }
        (tmp_path / "copy.yaml").write_text(json.dumps({"pipeline": "copy", "steps": steps}))
        assert stack.exec("web", "hivehub", "apply", "copy.yaml").returncode == 0
        result = json.loads(stack.exec("web", "hivehub", "run", "copy", "--wait", "--json").stdout)
        assert (result["status"], result["error"]) == ("succeeded", None)
        assert len(hive.rows(table)) == result["steps"][0]["rows_verified"] > 0

        with manuals_proxy(tmp_path, tls_port, web_port) as trust:
            first_link = re.search(rf"{url}/first-admin/[^/]+/", stack.log("web").read_text())[0]
            become_the_first_admin(url, first_link, trust)
        direct = f"http://127.0.0.1:{web_port}/runs/"
        assert b"X-Forwarded-Proto" in urllib3.request("GET", direct, redirect=False).data
        plain = urllib3.request("GET", direct, headers={"X-Forwarded-Proto": "http"}, redirect=False)
        assert plain.headers["Location"] == f"{url}/runs/"

        for part in PARTS:
            stack.running[part].terminate()
        assert [stack.running[part].wait(60) for part in PARTS] == [0, 0, 0]
        database.execute("UPDATE pipelines_process SET seen_at = seen_at - interval '1 minute'")
        until(lambda: not stack.is_healthy("worker"))
        for log in (stack.log(part).read_text() for part in PARTS):
            assert {json.loads(line)["level"] for line in log.splitlines()} <= {"info"}, log
            assert not any(password in log for password in passwords)


def become_the_first_admin(url, link, trust):
    jar = urllib.request.HTTPCookieProcessor()
    browser = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=trust), jar
    )
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.open(link).read().decode())[1]
    form = {
        "csrfmiddlewaretoken": token,
        "username": "first",
        "password1": "long and odd 7",
        "password2": "long and odd 7",
    }
    page = browser.open(urllib.request.Request(link, urlencode(form).encode(), {"Origin": url}))
    assert page.url == f"{url}/"
    assert [cookie.secure for cookie in jar.cookiejar] == [True] * len(jar.cookiejar)
    assert page.headers["Strict-Transport-Security"].startswith("max-age=31536000")
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    files = re.findall(r'"(/static/[^"]+)"', page.read().decode())
    assert {browser.open(url + file).status for file in files} == {200}


def test_only_the_web_server_is_published_and_nothing_of_ours_is_root(tmp_path):
    services = configuration(tmp_path)["services"]
    published = [(name, port["host_ip"]) for name, service in services.items() for port in service.get("ports", [])]
    assert published == [("web", "127.0.0.1")]
    assert all("healthcheck" in service for service in services.values() if "restart" in service)
    assert re.findall(r"(?m)^USER (.*)", DOCKERFILE) == ["1000:1000"]
    made = DOCKERFILE.rpartition("FROM")[2].split()
    assert all(volume["target"] in made for volume in services["web"]["volumes"])


@pytest.mark.matrix
def test_the_dockerfiles_build_stage_installs_hivehub(tmp_path):
    """Its COPY and pip lines, from the files that .dockerignore lets through."""
    allowed = re.findall(r"(?m)^!(.*)", (ROOT / ".dockerignore").read_text())
    (source := tmp_path / "src").mkdir()
    env = {"PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin"}
    for word, rest in re.findall(r"(?m)^(COPY|ARG|RUN) (?!apt-get)(.*)", DOCKERFILE.rpartition("FROM")[0]):
        if word == "COPY":
            for name in (name for name in allowed if rest == ". ." or name in rest.split()):
                (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
        elif word == "ARG":
            env |= dict([rest.split("=")])
        else:
            run("sh", "-c", rest.replace("/opt/hivehub", str(tmp_path / "opt")), cwd=source, env=env)
    shutil.rmtree(source)
    run(tmp_path / "opt/bin/python", "-c", "import gssapi, ldap", cwd=tmp_path)
    env = {"HIVEHUB_HOME": str(tmp_path / "home")}
    assert "no issues" in run(tmp_path / "opt/bin/hivehub", "check", cwd=tmp_path, env=env)
