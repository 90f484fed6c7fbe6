"""Storage in Amazon S3, or a store that speaks its API."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from connections.connectors.base import Password, Traits, Tunnel, matching
from connections.connectors.keeping import Shared
from connections.connectors.storage.base import HiveUri, InnerPath
from connections.connectors.storage.remote import Driver, Remote
from connections.connectors.tls import MODES, Authority
from connections.connectors.uris import Uri

if TYPE_CHECKING:
    import pyarrow as pa

AUTH_MODES = {"keys": "Access keys", "role": "The worker's own role"}
_WITH_KEYS = {"auth": ("keys",)}
_drivers = Shared[Driver]()


class S3(Remote):
    kind = "s3"
    label = "S3 storage"
    summary = "Transfers' files in Amazon S3, or a store like it."
    icon = "cloud"
    rank = 3
    makes_folders_for_files = True
    schemes = ("s3", "s3a", "aws")
    example_uri = "s3://bucket/hivehub?region=eu-west-1"

    bucket: Annotated[
        str,
        Field(title="Bucket"),
        matching(r"[A-Za-z0-9][\w.-]{1,254}", "Give the bucket's name alone, with no s3://."),
    ]
    prefix: Annotated[
        InnerPath,
        Field(title="Folder"),
        Traits(placeholder="hivehub"),
    ] = ""
    region: Annotated[
        str, Field(title="Region"), matching(r"[A-Za-z0-9][A-Za-z0-9-]{0,62}", "Give a region such as eu-west-1.")
    ] = "us-east-1"
    auth: Annotated[Literal["keys", "role"], Field(title="Login"), Traits(choices=AUTH_MODES)] = "keys"
    access_key: Annotated[
        str,
        Field(title="Access key ID", validate_default=True),
        matching(r"[!-~]{0,256}", "Give the key's ID, with no spaces."),
        Traits(guards_secret=True, only_with=_WITH_KEYS),
    ] = ""
    secret_key: Annotated[
        Password, Field(title="Secret access key"), AfterValidator(str.strip), Traits(only_with=_WITH_KEYS)
    ] = ""
    endpoint: Annotated[
        str,
        Field(title="Endpoint", description="Only for a store other than Amazon's."),
        matching(r"|https?://[\w.\[\]:-]+/?", "Give a URL with no path, such as https://minio.example.com:9000."),
        Traits(guards_secret=True, placeholder="https://minio.example.com:9000"),
    ] = ""
    hive_uri: Annotated[
        HiveUri,
        Field(description="Empty: s3a://bucket/folder. On EMR, write s3://."),
        Traits(placeholder="s3://bucket/hivehub"),
    ] = ""
    tls: Annotated[
        Literal["verify", "unverified"],
        Field(title="With https"),
        Traits(rare=True, choices={mode: MODES[mode] for mode in ("verify", "unverified")}),
    ] = "verify"
    tls_ca: Annotated[Authority, Traits(rare=True)] = ""
    tunnel: Annotated[Tunnel, Traits(rare=True)] = ""

    @field_validator("access_key")
    @classmethod
    def _fits_the_login(cls, key: str, info: ValidationInfo) -> str:
        if bool(key) != (info.data.get("auth") == "keys"):
            raise ValueError("Give access keys, or else choose the worker's own role.")
        return key

    @classmethod
    def settings_from(cls, uri: Uri) -> dict[str, Any]:
        key, bucket = uri.take("aws_access_key_id", "access_key") or uri.user, uri.hosts[0][0]
        return {
            "bucket": bucket,
            "prefix": uri.path,
            "region": uri.take("region_name"),
            "auth": "keys" if key else "role",
            "access_key": key,
            "secret_key": uri.take("aws_secret_access_key") or uri.password,
            "endpoint": uri.take("endpoint_url"),
        }

    @property
    def address(self) -> str:
        return f"s3://{self.bucket}/{self.prefix}"

    @property
    def root_uri(self) -> str:
        return self.hive_uri or f"s3a://{self.bucket}/{self.prefix}"

    @contextmanager
    def publishing(self, path: str) -> Iterator[pa.NativeFile]:
        """An upload is unseen until it is complete, and its signature covers every byte."""
        self.check_writable()
        with self.create(path) as file:
            yield file

    def driver(self) -> Driver:
        from connections.connectors.storage.s3_driver import S3Driver

        return _drivers.get(self.identity, lambda: S3Driver(self))

    def forget_driver(self) -> None:
        _drivers.forget(self.identity)
