"""One test's place on HDFS or S3, which skep reaches through a proxy."""

import itertools
import json
import os
import signal
import threading
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import PurePosixPath
from urllib.parse import quote

from http_proxy import HttpProxy, Reply, Strike, lose_request
from remote_table import RemoteTable, is_guard
from support import records

from tools.servers.hdfs_cluster import USER, VERSION

HDFS_KIND = os.environ.get("SKEP_TEST_HDFS", VERSION)
NUMBERS = itertools.count()


def is_data(table, path):
    path = PurePosixPath(path)
    is_inside = path.is_relative_to(table.path) and not is_guard(path)
    return is_inside and path.name.endswith((".parquet", ".gz"))


class Remote:
    """Subclasses tell what a request means, by the methods that they add.

    `commits`: it is a commit point. `publishes` and `retires`: it puts a data file into a table, or
    takes one out. `fetched`: the file whose bytes it asks for, if any. `needs_room`: a full storage
    refuses it, with the reply `FULL`. `FAILED_RENAME` is a failure that has the status 200.
    """

    def __init__(self, skep, client, root, proxy):
        self.skep, self.client, self.root, self.proxy = skep, client, root, proxy

    def create(self, *arguments, **options):
        return RemoteTable.create(self.skep, self.client, self.root, *arguments, **options)

    def filled(self, name="t"):
        """Holds the ids 0 to 5, two in each of three partitions."""
        table = self.create(name=name)
        table.append(records(range(6)))
        return table

    def at(self, relative_path):
        return RemoteTable(self.skep, self.client, self.root / relative_path)

    def give_up_quickly(self):
        self.skep.variables["SKEP_STORAGE_TIMEOUT"] = "1s"

    @staticmethod
    def changes(request):
        return request.method not in ("GET", "HEAD")

    def kill_at(self, matches, nth, *arguments):
        """Runs skep until its nth matching request, which is lost with all later ones.

        Returns the requests that it made, or None if it succeeded with fewer.
        """
        started = Future()
        strike = Strike(matches, lambda *_: started.result().process.kill(), nth, then=lose_request)
        with self.proxy.acting(strike) as requests:
            started.set_result(self.skep.start(*arguments))
            outcome = started.result().wait(None)
        outcome.expect(-signal.SIGKILL if strike.struck else 0)
        return requests if strike.struck else None

    @contextmanager
    def held_at(self, matches, *arguments):
        """Yields a running skep, whose first matching request waits for the end of the block."""
        released = threading.Event()

        def hold(request, forward):
            released.wait(60)
            return forward(request)

        self.proxy.action = strike = Strike(matches, hold)
        running = self.skep.start(*arguments)
        try:
            running.wait_until(lambda: strike.struck, "it made the request")
            yield running
        finally:
            released.set()

    def __enter__(self):
        return self

    def __exit__(self, *details):
        self.proxy.__exit__(*details)


def remote_exception(name, message):
    exception = {"exception": name.rpartition(".")[2], "javaClassName": name, "message": message}
    return Reply(403, json.dumps({"RemoteException": exception}).encode())


class OnHdfs(Remote):
    """skep is an ordinary user here."""

    FAILED_RENAME = Reply(200, b'{"boolean":false}', {"content-type": "application/json"})
    FULL = remote_exception(
        "org.apache.hadoop.hdfs.protocol.NSQuotaExceededException",
        "The NameSpace quota (directories and files) of directory / is exceeded:"
        " quota=100 file count=101",
    )

    def __init__(self, skep, cluster):
        def port_of(request):
            is_redirected = "namenoderpcaddress" in request.query
            return cluster.data_node_port if is_redirected else cluster.http_port

        root = PurePosixPath(f"/test-{next(NUMBERS)}")
        cluster.client.make_directory(root, USER)
        proxy = HttpProxy(port_of, cluster.data_node_port)
        super().__init__(skep, cluster.client_as(USER), root, proxy)
        self.superuser = cluster.client
        skep.variables |= cluster.variables(skep.folder / "hadoop", USER, proxy.address)

    def hadoop_uri(self, path):
        return self.client.uri(path)

    def commits(self, request):
        return (
            self._is(request, "RENAME")
            and "/head/" in request.path
            and request.path.endswith(".done")
        )

    def marks_visible(self, request):
        return self._is(request, "RENAME") and request.query["destination"].endswith(".visible")

    def publishes(self, table, request):
        return self._is(request, "RENAME") and is_data(table, request.query["destination"])

    def retires(self, table, request):
        return self._is(request, "RENAME", "DELETE") and is_data(table, self._path(request))

    def fetched(self, request):
        has_bytes = "namenoderpcaddress" in request.query or HDFS_KIND == "httpfs"
        return self._path(request) if has_bytes and self._is(request, "OPEN") else None

    def needs_room(self, request):
        return self._is(request, "CREATE", "MKDIRS", "RENAME")

    def staged(self, table):
        return table.staged_files()

    def staged_bytes(self, table):
        return sum(len(self.client.read(path)) for path in self.staged(table))

    def expire_staged(self, table):
        for path in table.staged_files():
            self.client.remove_tree(path)

    @staticmethod
    def _is(request, *operations):
        return request.query["op"].upper() in operations

    @staticmethod
    def _path(request):
        return PurePosixPath(request.path.removeprefix("/webhdfs/v1"))


def s3_error(status, code, message):
    body = f'<?xml version="1.0"?><Error><Code>{code}</Code><Message>{message}</Message></Error>'
    return Reply(status, body.encode(), {"content-type": "application/xml"})


class OnS3(Remote):
    FAILED_RENAME = s3_error(200, "InternalError", "We encountered an internal error.")
    FULL = s3_error(507, "XMinioStorageFull", "Storage backend has reached its minimum free space.")

    def __init__(self, skep, server):
        self.bucket = f"test-{next(NUMBERS)}"
        root = server.client.make_bucket(self.bucket) / "lake"
        super().__init__(skep, server.client, root, HttpProxy(lambda _: server.port))
        self._server = server
        skep.variables |= server.variables | {"AWS_ENDPOINT_URL": f"http://{self.proxy.address}"}

    def hadoop_uri(self, path):
        return f"s3a:/{path}"

    def commits(self, request):
        is_swap = request.path.endswith("/head/head") and "if-match" in request.headers
        return is_swap and not any(phase in request.body for phase in (b".visible", b".done"))

    def marks_visible(self, request):
        return request.path.endswith("/head/head") and b".visible" in request.body

    def publishes(self, table, request):
        is_completion = request.method == "POST" and "uploadId" in request.query
        return is_completion and is_data(table, request.path)

    def retires(self, table, request):
        is_deletion = request.method == "DELETE" and "uploadId" not in request.query
        return is_deletion and is_data(table, request.path)

    def fetched(self, request):
        is_get = request.method == "GET" and not {"list-type", "uploads"} & set(request.query)
        return PurePosixPath(request.path) if is_get else None

    def needs_room(self, request):
        return request.method in ("PUT", "POST") and "delete" not in request.query

    def staged(self, table):
        """The keys that have incomplete uploads."""
        begun = {
            PurePosixPath(each.path)
            for each in self.proxy.requests
            if "uploads" in each.query and each.method == "POST"
        }
        return sorted(path for path in begun if is_data(table, path) and self.client.uploads(path))

    def staged_bytes(self, table):
        return sum(self.client.uploaded_bytes(path) for path in self.staged(table))

    def expire_staged(self, table):
        for path in self.staged(table):
            self.client.abort_uploads(path)

    def sign_again(self, request):
        """For a request that the proxy has changed."""
        # The signer takes the path as it is spelled, and "?uploads" for another query.
        path, query = quote(request.path), request.target.partition("?")[2]
        parts = (each if "=" in each else f"{each}=" for each in query.split("&") if each)
        request.target = f"{path}?{'&'.join(parts)}"
        headers = self._server.signed(request.method, request.target, request.headers, request.body)
        request.headers = {name.lower(): value for name, value in headers.items()}
        return request
