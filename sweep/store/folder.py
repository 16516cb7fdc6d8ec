"""Whole-file operations on a local folder or an S3 prefix. A write is all or nothing."""

import os
import re
import secrets
from abc import ABC, abstractmethod
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl

import pyarrow as pa
from pyarrow import fs

from sweep.errors import InputError
from sweep.store.aws_settings import endpoint_and_region
from sweep.wording import NO_CREDENTIALS, has_credentials

TEMPORARY_PREFIX = ".writing-"
TEMPORARY_NAME = re.compile(re.escape(TEMPORARY_PREFIX) + "[0-9a-f]{16}")
S3_OPTIONS = ("endpoint_override", "region", "scheme")
# A large file leaves the page cache once it is on disk, so that the next can reuse that memory.
# In a virtual machine, writing to untouched memory can take ten times the CPU.
UNCACHED_BYTES = 1 << 18


class Folder(ABC):
    def __init__(self, location: str, filesystem: fs.FileSystem, root: str) -> None:
        self.location = location
        self._filesystem = filesystem
        self._root = root

    @abstractmethod
    def write(self, name: str, data: bytes) -> None: ...

    def where(self, name: str) -> str:
        """The file's address, as a user would type it."""
        return f"{self.location.partition('?')[0].rstrip('/')}/{name}"

    def files(self, subfolder: str) -> dict[str, fs.FileInfo]:
        selector = fs.FileSelector(self._path(subfolder), allow_not_found=True)
        found = self._filesystem.get_file_info(selector)
        return {info.base_name: info for info in found if info.is_file}

    def tree(self, subfolder: str) -> dict[str, int]:
        """The size of each file at any depth, by its path in this folder."""
        selector = fs.FileSelector(self._path(subfolder), allow_not_found=True, recursive=True)
        found = self._filesystem.get_file_info(selector)
        return {info.path.removeprefix(self._path("")): info.size for info in found if info.is_file}

    def is_file(self, name: str) -> bool:
        return self._filesystem.get_file_info(self._path(name)).is_file

    def open(self, name: str) -> pa.NativeFile:
        return self._filesystem.open_input_file(self._path(name))

    def hold(self, name: str) -> pa.NativeFile:
        """Open a file so that it stays readable when another process deletes it."""
        return self.open(name)

    def read(self, name: str) -> bytes:
        with self.open(name) as file:
            return file.read()

    def delete(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self._filesystem.delete_file(self._path(name))

    def move(self, name: str, new_name: str) -> None:
        self._filesystem.move(self._path(name), self._path(new_name))

    def _path(self, name: str) -> str:
        return f"{self._root}/{name}"


class LocalFolder(Folder):
    def __init__(self, location: str) -> None:
        self.path = Path(location).expanduser().absolute()
        super().__init__(location, fs.LocalFileSystem(), str(self.path))

    def write(self, name: str, data: bytes) -> None:
        target = self._make_room(name)
        temporary = target.with_name(TEMPORARY_PREFIX + secrets.token_hex(8))
        try:
            with temporary.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
                if file.tell() >= UNCACHED_BYTES and hasattr(os, "posix_fadvise"):
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
        # Without this, a power cut could keep a later rename and forget this one.
        directory = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(directory)
        finally:
            os.close(directory)

    def move(self, name: str, new_name: str) -> None:
        (self.path / name).replace(self._make_room(new_name))

    def _make_room(self, name: str) -> Path:
        target = self.path / name
        target.parent.mkdir(parents=True, exist_ok=True)
        return target


class S3Folder(Folder):
    def __init__(self, location: str) -> None:
        root, bucket, options = _split_s3(location)
        endpoint, region = endpoint_and_region()
        endpoint = options.pop("endpoint_override", None) or endpoint
        if endpoint and "@" in endpoint:
            raise InputError(f"the S3 endpoint holds credentials: {NO_CREDENTIALS}")
        region = options.pop("region", None) or region
        region = region or ("us-east-1" if endpoint else fs.resolve_s3_region(bucket))
        connect = partial(
            fs.S3FileSystem,
            endpoint_override=endpoint,
            allow_delayed_open=True,  # one PUT for a small object
            retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=4),
            request_timeout=60,
            **options,
        )
        super().__init__(location, connect(region=region), root.rstrip("/"))
        try:
            self.is_file("runs")  # any request will do, to learn if the bucket lies elsewhere
        except OSError as error:
            if actual := re.search(r"the bucket is located in '([\w-]+)'", str(error)):
                self._filesystem = connect(region=actual[1])
            elif "HTTP status 301" in str(error):
                raise InputError(
                    f"the bucket {bucket} is not in the region {region}. Set AWS_REGION to the "
                    "bucket's region, or end the location with ?region=NAME"
                ) from None
            else:
                raise

    def write(self, name: str, data: bytes) -> None:
        with self._filesystem.open_output_stream(self._path(name), compression=None) as stream:
            stream.write(data)

    def hold(self, name: str) -> pa.NativeFile:
        return pa.BufferReader(self.read(name))


def open_folder(location: str | os.PathLike[str]) -> Folder:
    location = os.fspath(location)
    check_location(location)
    return S3Folder(location) if location.startswith("s3://") else LocalFolder(location)


def check_location(location: str) -> None:
    """Call before printing a location. Errors do not quote it, since it may hold a secret."""
    if has_credentials(location):
        raise InputError(NO_CREDENTIALS)
    if location.startswith("s3://"):
        _, bucket, options = _split_s3(location)
        if not bucket or options.keys() - S3_OPTIONS:
            raise InputError(
                f"an S3 location is s3://BUCKET/PREFIX, with options among {', '.join(S3_OPTIONS)}"
            )
    # pathlib turns s3://bucket into s3:/bucket.
    elif not location or "://" in location or re.match(r"(?i)\s*(s3[an]?|https?):/", location):
        raise InputError("results are kept in a local folder or at an s3:// URI")


def is_hidden(path: str) -> bool:
    """Parquet readers skip such files and folders."""
    return any(part.startswith((".", "_")) for part in path.split("/"))


def is_missing(error: Exception) -> bool:
    """An S3 object that is deleted between opening and reading gives a plain OSError."""
    return isinstance(error, FileNotFoundError) or "NO_SUCH_KEY" in str(error)


def _split_s3(location: str) -> tuple[str, str, dict[str, str]]:
    root, _, query = location.removeprefix("s3://").partition("?")
    return root, root.partition("/")[0], dict(parse_qsl(query, keep_blank_values=True))
