"""HDFS through its REST interface, which is far quicker than a JVM a call."""

import json
import ssl
from collections.abc import Callable, Mapping
from http.client import HTTPConnection, HTTPSConnection
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from tools.clients.client import Client

ROOT = PurePosixPath("/")
TIMEOUT_S = 120


class HdfsError(Exception):
    pass


class HdfsClient(Client):
    def __init__(
        self,
        file_system: str,
        url: str,
        user: str | None = None,
        credentials: Callable[[], Mapping[str, str]] = dict,
        tls: ssl.SSLContext | None = None,
        decodes_twice: bool = False,
        administer: Callable[..., None] | None = None,
    ) -> None:
        """`url` is the active NameNode's. `credentials` makes the headers of a request to it.

        The last two are for old servers: one that misreads paths, and `hdfs dfsadmin` for one that
        has no call for quotas.
        """
        self._decodes_twice = decodes_twice
        self._administer = administer
        self._file_system = file_system
        self._url = url
        self._identity = {"user.name": user} if user else {}
        self._credentials = credentials
        self._tls = tls

    def uri(self, path: PurePosixPath) -> str:
        return f"{self._file_system}{path}"

    def files(self, folder: PurePosixPath) -> dict[PurePosixPath, int]:
        found = sorted(self.tree(folder).items())
        return {path: status["length"] for path, status in found if status["type"] == "FILE"}

    def read(self, path: PurePosixPath) -> bytes:
        return self._request("GET", "OPEN", path, {})

    def write(self, path: PurePosixPath, content: bytes) -> None:
        self._request("PUT", "CREATE", path, {"overwrite": "true"}, content)

    def write_with(self, path: PurePosixPath, content: bytes, **parameters: object) -> None:
        self._request("PUT", "CREATE", path, parameters, content)

    def status(self, path: PurePosixPath) -> Any:
        return self.call("GET", "GETFILESTATUS", path)["FileStatus"]

    def remove_tree(self, folder: PurePosixPath) -> None:
        self.call("DELETE", "DELETE", folder, recursive="true")

    def tree(self, folder: PurePosixPath) -> dict[PurePosixPath, Any]:
        """The status of every file and directory below the folder."""
        try:
            listing = self.call("GET", "LISTSTATUS", folder)["FileStatuses"]["FileStatus"]
        except FileNotFoundError:
            return {}
        found = {folder / status["pathSuffix"]: status for status in listing}
        for path in [path for path, status in found.items() if status["type"] == "DIRECTORY"]:
            found |= self.tree(path)
        return found

    def make_directory(self, folder: PurePosixPath, owner: str) -> None:
        self.call("PUT", "MKDIRS", folder)
        self.call("PUT", "SETOWNER", folder, owner=owner)

    def access(self, path: PurePosixPath) -> tuple[str, str, list[str]]:
        """The group, the mode and the ACL."""
        status = self.call("GET", "GETACLSTATUS", path)["AclStatus"]
        return status["group"], status["permission"], sorted(status["entries"])

    def usage(self, folder: PurePosixPath) -> tuple[int, int]:
        """The names and the bytes that count against a quota."""
        usage = self.call("GET", "GETCONTENTSUMMARY", folder)["ContentSummary"]
        return usage["fileCount"] + usage["directoryCount"], usage["spaceConsumed"]

    def set_quota(self, folder: PurePosixPath, names: int = -1, space: int = -1) -> None:
        """-1 lifts a limit."""
        if self._administer is None:
            self.call("PUT", "SETQUOTA", folder, namespacequota=names, storagespacequota=space)
            return
        for kind, limit in (("Quota", names), ("SpaceQuota", space)):
            change = [f"-clr{kind}"] if limit < 0 else [f"-set{kind}", str(limit)]
            self._administer(*change, str(folder))

    def delegation_token(self) -> str:
        return str(self.call("GET", "GETDELEGATIONTOKEN", ROOT)["Token"]["urlString"])

    def call(self, method: str, operation: str, path: PurePosixPath, **parameters: object) -> Any:
        return json.loads(self._request(method, operation, path, parameters) or "null")

    def url_of(self, operation: str, path: PurePosixPath, **parameters: object) -> str:
        query = urlencode({"op": operation, **self._identity, **parameters})
        return f"{self._url}/webhdfs/v1{quote(str(path))}?{query}"

    def _request(
        self,
        method: str,
        operation: str,
        path: PurePosixPath,
        parameters: Mapping[str, object],
        content: bytes = b"",
    ) -> bytes:
        query = urlencode({"op": operation, **self._identity, **parameters})
        once = quote(str(path))
        careful = quote(once) if self._decodes_twice else once
        url = f"{self._url}/webhdfs/v1{careful if method == 'GET' else once}?{query}"
        data_node, body = self._exchange(method, url, self._credentials(), b"")
        if not data_node:
            return body
        data_node = urlsplit(data_node)._replace(path=f"/webhdfs/v1{careful}").geturl()
        return self._exchange(
            method, data_node, {"Content-Type": "application/octet-stream"}, content
        )[1]

    def _exchange(
        self, method: str, url: str, headers: Mapping[str, str], content: bytes
    ) -> tuple[str | None, bytes]:
        """Returns where the reply redirects to, and its body."""
        parts = urlsplit(url)
        connection = (
            HTTPSConnection(parts.netloc, timeout=TIMEOUT_S, context=self._tls)
            if self._tls
            else HTTPConnection(parts.netloc, timeout=TIMEOUT_S)
        )
        try:
            connection.request(method, f"{parts.path}?{parts.query}", content, headers)
            reply = connection.getresponse()
            body = reply.read()
        finally:
            connection.close()
        if reply.status == 404:
            raise FileNotFoundError(parts.path)
        if reply.status >= 400:
            raise HdfsError(f"{method} {parts.path}: {reply.status} {body[:1000]!r}")
        return reply.headers["Location"] if reply.status == 307 else None, body
