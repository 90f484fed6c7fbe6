"""S3's calls. botocore signs and parses them; HiveHub's own HTTP carries them, so that tunnels and TLS are alike."""

import base64
import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import batched
from typing import TYPE_CHECKING, Any

import botocore.session
import urllib3
from botocore import exceptions
from botocore.awsrequest import AWSResponse
from botocore.config import Config
from botocore.parsers import ResponseParserError

from connections.connectors import web
from connections.connectors.errors import Problem, Transient
from connections.connectors.stages import Stages
from connections.connectors.storage.base import Entry
from connections.connectors.storage.remote import Pieces

if TYPE_CHECKING:
    from connections.connectors.storage.s3 import S3

MOST_DELETED_AT_ONCE = 1000
# The least that S3 takes.
PART_BYTES = 5 << 20
CALL_SECONDS = 300
_PASSING = ("SlowDown", "RequestTimeout", "InternalError", "OperationAborted", "XAmzContentSHA256Mismatch")
_ADVICE = {
    "NoSuchBucket": "{server} has no bucket “{bucket}”. Check its name, or create it.",
    "InvalidAccessKeyId": "{server} does not know the access key ID. Check it.",
    "SignatureDoesNotMatch": "{server} refused the secret access key. Type it again.",
    "RequestTimeTooSkewed": "The clocks of the worker and {server} differ by minutes. Set the worker's right.",
    "AuthorizationHeaderMalformed": "Bucket “{bucket}” is in another region. Correct the region.",
    "PermanentRedirect": "Bucket “{bucket}” is in another region. Correct the region.",
    "AccessDenied": "{server} denied the right. Allow listing the bucket, and get, put and delete in the folder.",
}


def _add_md5(request: Any, **_: Any) -> None:
    """Older stores insist on it, and do not know the checksum that botocore sends in its place."""
    request.headers["Content-MD5"] = base64.b64encode(
        hashlib.md5(request.body, usedforsecurity=False).digest()
    ).decode()


class S3Driver:
    def __init__(self, storage: S3) -> None:
        self._storage, self._web = storage, web.Web(storage, storage.tls, storage.tls_ca)
        keys = {"aws_access_key_id": storage.access_key, "aws_secret_access_key": storage.secret_key}
        config = Config(
            retries={"total_max_attempts": 1},
            s3={"addressing_style": "path" if storage.endpoint else "auto", "payload_signing_enabled": True},
            # Many stores do not know Amazon's newer checksums. The signature covers the content.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        with self._explaining():
            self._client = botocore.session.Session().create_client(
                "s3",
                storage.region,
                endpoint_url=storage.endpoint or None,
                config=config,
                **(keys if storage.auth == "keys" else {}),
            )
        self._client.meta.events.register("before-send", self._send)
        self._client.meta.events.register("before-sign.s3.DeleteObjects", _add_md5)

    def _send(self, request: Any, **_: Any) -> AWSResponse:
        body = request.body.read() if hasattr(request.body, "read") else request.body
        headers = {name: value for name, value in request.headers.items() if name != "Expect"}
        answer = self._web.request(request.method, request.url, body, headers, CALL_SECONDS)
        content = urllib3.HTTPResponse(io.BytesIO(answer.data), preload_content=False)
        return AWSResponse(request.url, answer.status, answer.headers, content)

    def greet(self, stages: Stages) -> None:
        self._web.dial(web.origin_of(self._client.meta.endpoint_url), stages, self._storage.described).close()
        stages.begin("List the bucket").note = self._storage.bucket
        self._call("list_objects_v2", Prefix=self._key(""), MaxKeys=1)

    def make(self, folder: str) -> None:
        # Without this marker, an empty folder is a missing one to Hive.
        self._call("put_object", Key=self._key(f"{folder}/"), Body=b"")

    def upload(self, path: str, pieces: Pieces) -> None:
        key = self._key(path)
        if len(piece := next(rest := pieces(PART_BYTES))) < PART_BYTES:
            self._call("put_object", Key=key, Body=piece)
            return
        upload = {"Key": key, "UploadId": self._call("create_multipart_upload", Key=key)["UploadId"]}
        try:
            parts: list[dict[str, Any]] = []
            while piece:
                number = len(parts) + 1
                answer = self._call("upload_part", PartNumber=number, Body=piece, **upload)
                parts.append({"PartNumber": number, "ETag": answer["ETag"]})
                del piece  # freed before the next one is read
                piece = next(rest, b"")
            self._call("complete_multipart_upload", MultipartUpload={"Parts": parts}, **upload)
        except BaseException:
            with suppress(Problem):
                self._call("abort_multipart_upload", **upload)
            raise

    def read(self, path: str, start: int, length: int) -> bytes:
        return self._call("get_object", Key=self._key(path), Range=f"bytes={start}-{start + length - 1}")["Body"].read()

    def entries(self, folder: str) -> list[Entry]:
        start, found = len(self._key("")), []
        for page in self._pages(f"{folder}/".lstrip("/"), Delimiter="/"):
            found += [Entry(common["Prefix"][start:-1], is_folder=True) for common in page.get("CommonPrefixes", [])]
            # A key that ends in a slash only marks its folder.
            files = (file for file in page.get("Contents", []) if not file["Key"].endswith("/"))
            found += [
                Entry(file["Key"][start:], False, file["Size"], file["LastModified"].timestamp()) for file in files
            ]
        return found

    def size(self, path: str) -> int | None:
        # Where only this folder may be listed, a HEAD of a missing key is denied.
        found = self._call("list_objects_v2", Prefix=self._key(path), MaxKeys=1).get("Contents", [])
        return next((entry["Size"] for entry in found if entry["Key"] == self._key(path)), None)

    def copy(self, path: str, to: str) -> bool:
        source = {"Bucket": self._storage.bucket, "Key": self._key(path)}
        self._call("copy_object", Key=self._key(to), CopySource=source)
        return True

    def move(self, path: str, to: str) -> None:
        """S3 has no rename, but a copy appears whole."""
        if self.size(to) is None:
            self.copy(path, to)
        self.delete(path)

    def replace(self, path: str, to: str) -> None:
        self.copy(path, to)
        self.delete(path)

    def delete(self, path: str) -> None:
        self._call("delete_object", Key=self._key(path))

    def remove(self, folder: str) -> None:
        listed = {entry["Key"] for page in self._pages(f"{folder}/") for entry in page.get("Contents", [])}
        keys = sorted(listed | {self._key(f"{folder}/")}, reverse=True)
        for some in batched(keys, MOST_DELETED_AT_ONCE, strict=False):
            # Each key's failure comes inside an answer of 200.
            doomed = {"Objects": [{"Key": key} for key in some], "Quiet": True}
            for failure in self._call("delete_objects", Delete=doomed).get("Errors", []):
                raise self._explain(failure, 200)
        # The parts of an upload that a killed worker left are unseen, and still billed.
        with suppress(Problem):
            for upload in self._call("list_multipart_uploads", Prefix=self._key(f"{folder}/")).get("Uploads", []):
                self._call("abort_multipart_upload", Key=upload["Key"], UploadId=upload["UploadId"])

    def _key(self, path: str) -> str:
        return f"{self._storage.prefix}/{path}".lstrip("/")

    def _pages(self, prefix: str, **more: str) -> Iterator[Any]:
        pages = self._client.get_paginator("list_objects_v2")
        with self._explaining():
            yield from pages.paginate(Bucket=self._storage.bucket, Prefix=self._key(prefix), **more)

    def _call(self, operation: str, **parameters: Any) -> Any:
        with self._explaining():
            return getattr(self._client, operation)(Bucket=self._storage.bucket, **parameters)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        server = self._storage.described
        try:
            yield
        except exceptions.ClientError as error:
            status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
            raise self._explain(error.response.get("Error", {}), status) from None
        except exceptions.NoCredentialsError:
            # The next try looks for the role again.
            self._storage.forget_driver()
            raise Problem(f"The worker has no AWS role. Give its machine one, or give {server} access keys.") from None
        except ResponseParserError:
            raise self._explain({}, 0) from None
        except exceptions.BotoCoreError as error:
            raise Transient(f"{server} could not be asked. Check its settings, then try again.", error) from None

    def _explain(self, error: dict[str, str], status: int) -> Problem:
        server, code = self._storage.described, error.get("Code", "")
        detail = "" if code.isdigit() else f"{code}: {error.get('Message', '')}"[:300]
        if code in ("NoSuchKey", "404"):
            return Problem(f"{server} lacks a file. Check the endpoint, and that nobody else deletes there.", detail)
        if advice := _ADVICE.get("AccessDenied" if code == "403" else code):
            return Problem(advice.format(server=server, bucket=self._storage.bucket), detail)
        if code in _PASSING or status in (429, 500, 502, 503, 504):
            return Transient(f"{server} is failing or busy. Try again later.", detail)
        if code and not code.isdigit():
            return Problem(f"{server} refused the request. Its reason follows.", detail)
        return Problem(f"{server} did not answer as S3 does. Check the endpoint.")
