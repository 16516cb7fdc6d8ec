"""Whole-file operations on a local folder or an S3 prefix. A write is all or nothing."""

import os
import secrets
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from urllib.parse import parse_qsl

import pyarrow as pa
from pyarrow import fs

from sweep.errors import InputError

TEMPORARY_PREFIX = ".writing-"  # Parquet readers skip names that start with a dot


class Folder(ABC):
    def __init__(self, location: str, filesystem: fs.FileSystem, root: str) -> None:
        self.location = location
        self._filesystem = filesystem
        self._root = root

    @abstractmethod
    def write(self, name: str, data: bytes | pa.Buffer) -> None: ...

    def where(self, name: str) -> str:
        """The file's address, as a user would type it."""
        return f"{self.location.partition('?')[0].rstrip('/')}/{name}"

    def files(self, subfolder: str) -> dict[str, fs.FileInfo]:
        selector = fs.FileSelector(self._path(subfolder), allow_not_found=True)
        found = self._filesystem.get_file_info(selector)
        return {info.base_name: info for info in found if info.is_file}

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

    def write(self, name: str, data: bytes | pa.Buffer) -> None:
        target = self._make_room(name)
        temporary = target.with_name(TEMPORARY_PREFIX + secrets.token_hex(8))
        try:
            with temporary.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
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
    OPTIONS = ("endpoint_override", "region", "scheme")

    def __init__(self, location: str) -> None:
        root, _, query = location.removeprefix("s3://").partition("?")
        bucket = root.partition("/")[0]
        options = dict(parse_qsl(query))
        if not bucket or "@" in bucket or options.keys() - self.OPTIONS:
            raise InputError(
                f"an S3 location is s3://BUCKET/PREFIX, with options among "
                f"{', '.join(self.OPTIONS)}. Give credentials in the AWS environment variables "
                "or files: the location is printed and stored"
            )
        endpoint = options.pop("endpoint_override", None) or _environment(
            "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"
        )
        region = options.pop("region", None) or _environment("AWS_REGION", "AWS_DEFAULT_REGION")
        filesystem = fs.S3FileSystem(
            endpoint_override=endpoint,
            region=region or ("us-east-1" if endpoint else fs.resolve_s3_region(bucket)),
            allow_delayed_open=True,  # one PUT for a small object
            retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=4),
            request_timeout=60,
            **options,
        )
        super().__init__(location, filesystem, root.rstrip("/"))

    def write(self, name: str, data: bytes | pa.Buffer) -> None:
        with self._filesystem.open_output_stream(self._path(name), compression=None) as stream:
            stream.write(data)

    def hold(self, name: str) -> pa.NativeFile:
        return pa.BufferReader(self.read(name))


def open_folder(location: str | os.PathLike[str]) -> Folder:
    location = os.fspath(location)
    if location.startswith("s3://"):
        return S3Folder(location)
    if "://" in location or not location:
        raise InputError(f"'{location}': results are kept in a local folder or at an s3:// URI")
    return LocalFolder(location)


def is_missing(error: Exception) -> bool:
    """An S3 object that is deleted between opening and reading gives a plain OSError."""
    return isinstance(error, FileNotFoundError) or "NO_SUCH_KEY" in str(error)


def _environment(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)
