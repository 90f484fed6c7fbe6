"""What `hivehub demo` sets up: a login, Connections to the sandbox, and example Pipelines."""

import secrets
from pathlib import Path

from accounts.models import User
from connections import upkeep
from connections.models import Connection
from hivehub.home import home, keep
from hivehub.sandbox.layout import Layout
from pipelines import library, shared, yaml_files
from pipelines.engine import firing
from pipelines.models import Pipeline

ACTOR = "hivehub demo"
EXAMPLES = Path(__file__).parent / "examples"


def prepare(layout: Layout, mail_port: int) -> str:
    """Returns how to sign in."""
    is_new = not Pipeline.objects.exists()
    add_connections(layout, mail_port)
    if is_new:
        shared.set_variable("landing", f"file://{layout.subfolder('landing')}", False, ACTOR)
        for path in sorted(EXAMPLES.glob("*.yaml")):
            for pipeline, _ in library.apply(yaml_files.read(path.read_bytes(), path.name, EXAMPLES), ACTOR):
                # Nothing should start by itself while someone is looking around.
                firing.set_paused(pipeline, bool(pipeline.definition.schedule), ACTOR)
    password = keep(home() / "demo.json", lambda: {"password": secrets.token_urlsafe(12)})["password"]
    if not User.objects.exists():
        User.objects.create_superuser("admin", password=password)
    admin = User.objects.filter(username="admin").first()
    return f"Sign in as admin with password {password}\n" if admin and admin.check_password(password) else ""


def add_connections(layout: Layout, mail_port: int) -> None:
    addresses = layout.addresses()
    uris = {
        "storage_default": addresses["storage"],
        "mysql_default": addresses["mysql"],
        "hiveserver2_default": f"{addresses['hiveserver2']}?storage=storage_default",
        "hive_cli_default": addresses["hive_cli"],
        "metastore_default": f"{addresses['metastore']}?hiveserver2=hiveserver2_default",
        "smtp_default": f"smtp://127.0.0.1:{mail_port}?from_email=hivehub@example.com",
    }
    for name, uri in uris.items():
        connector, _ = upkeep.from_uri(name, uri)
        connection = Connection.objects.filter(name=name).first() or Connection()
        # The sandbox moves when its ports are taken. A Connection to another machine is the user's own.
        has_moved = connection.pk and connection.address != connector.address and "127.0.0.1:" in connection.address
        if not connection.pk or has_moved:
            upkeep.save(connection, connector, ACTOR)
