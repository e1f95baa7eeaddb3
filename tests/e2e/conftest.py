import itertools
import os
import random
import re
import subprocess
from pathlib import Path

import pytest
from hive import Hive
from proxy import Proxy
from remote import HDFS_KIND, OnHdfs, OnS3
from support import LONG, Skep, records

from tools.hive_engine import json_serde
from tools.servers.hdfs import Hdfs
from tools.servers.kafka import KafkaBroker
from tools.servers.kdc import Kdc
from tools.servers.metastore import VERSIONS, Metastore
from tools.servers.s3 import Minio
from tools.servers.secure_hdfs import SecureHdfs
from tools.spark import Spark
from tools.spark_process import SparkProcess
from tools.topic import Topic

SEED = int(os.environ.get("SKEP_TEST_SEED") or random.randrange(1 << 32))
os.environ["SKEP_TEST_SEED"] = str(SEED)  # For the lanes' processes.
# `remote` and `follow` ask for servers as they run. `dist` is slow to make, and is used with one.
SERVER_FIXTURES = {"kafka", "metastore", "hdfs", "minio", "kdc", "remote", "follow", "dist"}
TOPIC_NUMBERS = itertools.count()
DATABASE_NUMBERS = itertools.count()
# These start further servers, or make packages.
collect_ignore = (
    [] if LONG else ["test_old_kafka.py", "test_metastore_logins.py", "test_packages.py"]
)
# ./dev test --long runs some suites again with this, and with another HDFS_KIND.
METASTORES = os.environ.get("SKEP_TEST_METASTORE", ",".join(VERSIONS)).split(",")


def pytest_report_header():
    return f"SKEP_TEST_SEED={SEED}"


def fixtures_of(item):
    remote = item.callspec.params.get("remote") if hasattr(item, "callspec") else None
    return {*item.fixturenames, f"on_{remote}"}


def repeats_on_newer_metastore(item):
    """Without --long, only the suites about the metastore itself meet both versions."""
    version = item.callspec.params.get("metastore") if hasattr(item, "callspec") else None
    suite = item.path.stem
    is_about_it = suite.startswith("test_metastore") and suite != "test_metastore_faults"
    return version in VERSIONS[1:] and not is_about_it


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Two lanes run side by side. One has all shared servers, so each starts once."""
    if wanted := os.environ.get("SKEP_TEST_FIXTURE"):
        items[:] = [item for item in items if wanted in fixtures_of(item)]
    elif not LONG and "SKEP_TEST_METASTORE" not in os.environ:
        items[:] = [item for item in items if not repeats_on_newer_metastore(item)]
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            lane = "servers" if SERVER_FIXTURES.intersection(item.fixturenames) else "local"
            item.add_marker(pytest.mark.xdist_group(lane))


@pytest.fixture
def rng():
    print(f"SKEP_TEST_SEED={SEED}")
    return random.Random(SEED)


@pytest.fixture(scope="session")
def public_data():
    folder = os.environ.get("SKEP_TEST_DATA")
    if not folder:
        pytest.skip("SKEP_TEST_DATA does not name the folder of public data")
    return Path(folder)


@pytest.fixture(scope="session")
def fault_shim(tmp_path_factory):
    library = tmp_path_factory.mktemp("shim") / "fault_shim.so"
    source = Path(__file__).with_name("fault_shim.cc")
    flags = ["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["g++", *flags, source, "-o", library, "-ldl"], check=True)
    return library


@pytest.fixture(scope="session")
def kdc(tmp_path_factory):
    with Kdc(tmp_path_factory.mktemp("kdc")) as server:
        yield server


@pytest.fixture(scope="session")
def kafka(kdc, tmp_path_factory):
    with KafkaBroker(tmp_path_factory.mktemp("kafka"), kdc) as broker:
        yield broker


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    with Spark(tmp_path_factory.mktemp("spark")) as session:
        yield session


@pytest.fixture(scope="session", params=METASTORES)
def metastore(request, tmp_path_factory):
    with Metastore(tmp_path_factory.mktemp("metastore"), request.param) as server:
        yield server


@pytest.fixture(scope="session")
def metastore_spark(metastore, tmp_path_factory):
    settings = metastore.spark_settings() | {"spark.jars": json_serde().as_uri()}
    with SparkProcess(tmp_path_factory.mktemp("spark"), settings) as process:
        yield process


@pytest.fixture
def hive(skep, metastore, metastore_spark):
    own = skep.database = f"db{next(DATABASE_NUMBERS)}"

    def is_not_another_tests(database):
        numbered = re.match(r"db\d+", database)
        return not numbered or numbered[0] == own

    with Proxy(metastore.port, is_not_another_tests) as proxy:
        skep.variables["SKEP_METASTORE"] = proxy.uri
        skep.run("sql", f"CREATE DATABASE {skep.database} LOCATION '{skep.warehouse}/db.db'")
        yield Hive(skep, metastore_spark, proxy)


@pytest.fixture(scope="session")
def hdfs(tmp_path_factory):
    with Hdfs(tmp_path_factory.mktemp("hdfs"), kind=HDFS_KIND) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def secure_hdfs(kdc, tmp_path_factory):
    with SecureHdfs(tmp_path_factory.mktemp("secure-hdfs"), kdc) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with Minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture
def on_hdfs(skep, hdfs):
    with OnHdfs(skep, hdfs) as storage:
        yield storage


@pytest.fixture
def on_s3(skep, minio):
    with OnS3(skep, minio) as storage:
        yield storage


@pytest.fixture(params=["hdfs", "s3"])
def remote(request):
    return request.getfixturevalue(f"on_{request.param}")


@pytest.fixture
def new_topic(kafka):
    topics = []

    def create(partitions=1):
        topics.append(Topic(kafka.address, f"topic-{next(TOPIC_NUMBERS)}", partitions))
        topics[-1].create()
        return topics[-1]

    yield create
    for topic in topics:
        topic.disconnect()


@pytest.fixture
def topic(new_topic):
    return new_topic()


@pytest.fixture
def skep(tmp_path, fault_shim):
    runner = Skep(tmp_path.resolve(), fault_shim)
    yield runner
    runner.kill_all()


@pytest.fixture
def table(skep):
    return skep.ids_table()


@pytest.fixture
def filled(table):
    """Holds the ids 0 to 5, two in each of three partitions."""
    table.append(records(range(6)))
    return table
