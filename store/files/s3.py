"""Where an object store is. Arrow reads the cache's small files and LanceDB its tables, and both must agree.

Each finds the credentials by itself, in AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO


def filesystem(uri: str) -> Any:
    """Arrow's file system for an s3:// URI."""
    from pyarrow import fs

    # Left to itself, Arrow would ask AWS for the region of a bucket that is on another server.
    region = _region() or fs.resolve_s3_region(uri.split("/")[2])
    return fs.S3FileSystem(region=region, endpoint_override=_endpoint(), connect_timeout=10, request_timeout=60)


@contextmanager
def uploading(files: Any, draft: str, target: str) -> Iterator[BinaryIO]:
    """Open an object of Arrow's file system as a draft, which takes the target's place only if the block ends well.

    Arrow's output stream cannot be abandoned: after an error or Ctrl-C it publishes what it has so far.
    """
    try:
        with files.open_output_stream(draft, compression=None) as stream:
            yield stream
        files.copy_file(draft, target)
    finally:
        with suppress(OSError):  # a compaction deletes what is left
            files.delete_file(draft)


def lance_options() -> dict[str, str]:
    endpoint = _endpoint()
    options = {"aws_endpoint": endpoint, "aws_region": _region()}
    if endpoint and endpoint.startswith("http://"):
        options["allow_http"] = "true"
    return {name: value for name, value in options.items() if value}


def _endpoint() -> str | None:
    endpoint = _first("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
    if endpoint is None:
        return None
    url = endpoint if "://" in endpoint else f"https://{endpoint}"
    return url.rstrip("/")


def _region() -> str | None:
    return _first("AWS_REGION", "AWS_DEFAULT_REGION") or ("us-east-1" if _endpoint() else None)


def _first(*variables: str) -> str | None:
    """The value of the first of these environment variables that is set."""
    return next(filter(None, map(os.environ.get, variables)), None)
