"""S3 through boto3."""

from pathlib import PurePosixPath
from typing import Any

import boto3
from botocore.config import Config

from tools.clients.client import Client


def address(path: PurePosixPath) -> dict[str, str]:
    return {"Bucket": path.parts[1], "Key": "/".join(path.parts[2:])}


class S3Client(Client):
    def __init__(self, endpoint: str, region: str, key_id: str, secret: str) -> None:
        self.api: Any = boto3.client(
            "s3",
            endpoint_url=endpoint,
            region_name=region,
            aws_access_key_id=key_id,
            aws_secret_access_key=secret,
            config=Config(
                signature_version="s3v4",
                s3={"addressing_style": "path"},
                proxies={},
                defaults_mode="standard",
            ),
        )

    def uri(self, path: PurePosixPath) -> str:
        return f"s3:/{path}"

    def files(self, folder: PurePosixPath) -> dict[PurePosixPath, int]:
        found = self._objects(folder).items()
        bucket = PurePosixPath(*folder.parts[:2])
        return dict(sorted((bucket / key, size) for key, size in found if not key.endswith("/")))

    def markers(self, folder: PurePosixPath) -> list[str]:
        return [key for key in self._objects(folder) if key.endswith("/")]

    def read(self, path: PurePosixPath) -> bytes:
        return bytes(self.api.get_object(**address(path))["Body"].read())

    def write(self, path: PurePosixPath, content: bytes) -> None:
        self.api.put_object(**address(path), Body=content)

    def write_with(self, path: PurePosixPath, content: bytes, **settings: str) -> None:
        self.api.put_object(**address(path), Body=content, **settings)

    def key_and_class(self, path: PurePosixPath) -> tuple[str | None, str | None]:
        found = self.api.head_object(**address(path))
        return found.get("SSEKMSKeyId"), found.get("StorageClass")

    def copy(self, source: PurePosixPath, destination: PurePosixPath) -> None:
        self.api.copy_object(**address(destination), CopySource=address(source))

    def remove_tree(self, folder: PurePosixPath) -> None:
        for key in self._objects(folder):
            self.api.delete_object(Bucket=folder.parts[1], Key=key)

    def make_bucket(self, name: str) -> PurePosixPath:
        self.api.create_bucket(Bucket=name)
        return PurePosixPath("/", name)

    def uploads(self, path: PurePosixPath) -> list[str]:
        """The ids of the incomplete uploads to one key. MinIO cannot list them by prefix."""
        bucket, key = address(path).values()
        found = self.api.list_multipart_uploads(Bucket=bucket, Prefix=key).get("Uploads", [])
        return [upload["UploadId"] for upload in found]

    def uploaded_bytes(self, path: PurePosixPath) -> int:
        """What those uploads hold."""
        lists = [self.api.list_parts(**address(path), UploadId=each) for each in self.uploads(path)]
        return sum(part["Size"] for found in lists for part in found.get("Parts", []))

    def abort_uploads(self, path: PurePosixPath) -> None:
        """Does at once what a lifecycle rule does in time."""
        for upload in self.uploads(path):
            self.api.abort_multipart_upload(**address(path), UploadId=upload)

    def _objects(self, folder: PurePosixPath) -> dict[str, int]:
        bucket, key = address(folder).values()
        pages = self.api.get_paginator("list_objects_v2").paginate(
            Bucket=bucket, Prefix=f"{key}/" if key else ""
        )
        return {each["Key"]: each["Size"] for page in pages for each in page.get("Contents", [])}
