"""HDFS, HttpFS and an S3 store, with a HiveServer2 that reads them."""

import json
import urllib.request
from contextlib import suppress

from hivehub.home import write_private
from hivehub.processes import LOOPBACK, Program
from hivehub.sandbox import downloads
from hivehub.sandbox.hdfs import NAME_SERVICE, ROOT, Hdfs
from hivehub.sandbox.hive import Hive
from hivehub.sandbox.layout import Layout
from hivehub.sandbox.servers import Server, Waves

BUCKET, ACCESS_KEY = "lake", "sandbox"


def waves(layout: Layout) -> Waves:
    hdfs, store = Hdfs(layout, "lake"), _store(layout)
    s3a = {
        "fs.s3a.endpoint": _endpoint(layout),
        "fs.s3a.endpoint.region": "us-east-1",
        "fs.s3a.path.style.access": "true",
        # Keys in the settings would not reach Tez.
        "fs.s3a.aws.credentials.provider": "com.amazonaws.auth.EnvironmentVariableCredentialsProvider",
    }
    env = {
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": layout.password,
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    (hive := Hive(layout, "lake", more_jars=("stores",), hadoop=hdfs.for_clients | s3a, env=env)).configure()
    yield from hdfs.waves()
    yield [store, hive.hiveserver2()]


def _endpoint(layout: Layout) -> str:
    return f"http://{LOOPBACK}:{layout.port('s3 s3')}"


def _store(layout: Layout) -> Server:
    folder, weed = layout.subfolder("lake/s3"), downloads.conda_environment("s3", ["seaweedfs"]) / "bin/weed"
    keys = [{"accessKey": ACCESS_KEY, "secretKey": layout.password}]
    identity = {"name": ACCESS_KEY, "credentials": keys, "actions": ["Admin", "Read", "Write", "List", "Tagging"]}
    write_private(folder / "keys.json", json.dumps({"identities": [identity]}))
    argv = [str(weed), "server", f"-ip={LOOPBACK}", f"-dir={folder}", "-filer", "-s3", "-s3.port.iceberg=0"]
    argv += [f"-s3.config={folder / 'keys.json'}", "-volume.max=100", "-master.volumeSizeLimitMB=4096"]
    argv += ["-master.telemetry=false"]
    for part in ("master", "volume", "filer", "s3"):
        argv += [f"-{part}.port={layout.port(f's3 {part}')}", f"-{part}.port.grpc={layout.port(f's3 {part} grpc')}"]

    def has_bucket() -> bool:
        """To the filer, a bucket is a folder."""
        url = f"http://{LOOPBACK}:{layout.port('s3 filer')}/buckets/{BUCKET}/ready"
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with suppress(OSError), opener.open(urllib.request.Request(url, b"ready", method="PUT")):
            return Server.on(layout.port("s3 s3"), program).is_ready()
        return False

    return Server(program := Program("S3", argv, layout.log("s3")), has_bucket)


def addresses(layout: Layout) -> dict[str, str]:
    hdfs = Hdfs(layout, "lake")
    place = f"{ROOT}?hive_uri=hdfs://{NAME_SERVICE}{ROOT}"
    return {
        "hiveserver2": f"hiveserver2://hive@{LOOPBACK}:{layout.port('lake hiveserver2')}/default",
        "webhdfs": f"webhdfs://etl@{hdfs.web_hosts}{place}",
        "httpfs": f"webhdfs://etl@{hdfs.address('httpfs')}{place}",
        "s3": f"s3://{ACCESS_KEY}:{layout.password}@{BUCKET}/hivehub?endpoint_url={_endpoint(layout)}",
    }
