"""Each way to install skep, used outside the checkout and without the toolchain's variables."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import Skep, Table, records

from tools import duck
from tools.package.programs import MICROMAMBA
from tools.package.toolchain import PREFIX
from tools.paths import RELEASE, ROOT, SKEP

VERSION = subprocess.check_output([SKEP, "--version"], text=True).split()[-1]
GLIBC = re.compile(r"(ld-linux-x86-64|lib(c|dl|m|pthread|resolv|rt|util))\.so")
# The API, and the headers of the types that it takes and gives. Each is a promise to users.
PUBLIC_HEADERS = {
    "ops": "analyze append cat compact config drop history ingest inspect keep overwrite "
    "partitions recover rename repair truncate undo undrop vacuum workers",
    "sql": "run",
    "base": "result runtime units",
    "commit": "head streams",
    "compact": "left_file options warehouse_options",
    "format/csv": "options",
    "ingest": "kafka_options options record_options",
    "input": "options",
    "keep": "options",
    "load": "options",
    "merge": "method",
    "rows": "batch_reader",
    "schema": "row_order table_definition type",
    "storage": "quota",
    "table": "context leftover scope write_summary",
    "undo": "options",
    "write": "options",
}
PYTHON_JOB = """
import sys, skep
table, first, second, mended = sys.argv[1:]
assert skep.__file__.startswith(sys.prefix), skep.__file__
assert skep.append(table, first, partition_by=["p"]).created
skep.append(table, second)
assert skep.compact(table).files_removed == 4
skep.overwrite(table, mended)
assert skep.history(table)[0].operation == "overwrite"
"""


def run(*command, env=None, cwd="/"):
    done = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}\n{done.stdout[-4000:]}{done.stderr[-4000:]}"
    return done.stdout


def activated():
    """As in a conda environment made from environment.yml, with nothing that ./dev adds."""
    added = ("CMAKE_PREFIX_PATH", "PKG_CONFIG_PATH", "PYTHONPATH")
    return {name: value for name, value in os.environ.items() if name not in added}


class Installed(Skep):
    """Another binary than the build's, with an empty environment."""

    def __init__(self, binary, folder):
        super().__init__(folder, shim=None)
        self.binary = binary

    def _command(self, arguments):
        return [str(argument) for argument in (self.binary, *arguments)]

    def _env(self, fault):
        return self.variables


def expect_the_main_job_runs(skep):
    table = skep.ids_table()
    table.append(records(range(6)))
    table.append(records(range(6, 12)))
    assert table.run("compact").summary["files_removed"] == 6
    assert len(table.files()) == 3
    assert table.ids() == list(range(12))
    table.overwrite(records([100], "p0"))
    assert table.ids() == [1, 2, 4, 5, 7, 8, 10, 11, 100]
    assert skep.select("SELECT count(*), max(id) FROM t") == table.query("count(*), max(id)")
    return table


def expect_ingest_runs(skep, topic):
    topic.produce(records(range(50)))
    table = skep.ids_table("ingested")
    table.ingest(topic)
    assert table.ids() == list(range(50))


def expect_time_zones_work(skep):
    """ORC and the C++ library each read the zones for themselves."""
    skep.variables["CONDA_PREFIX"] = str(skep.folder / "another environment")
    table = skep.create("(id BIGINT, ts TIMESTAMP)", "times", stored_as="ORC")
    table.run("config", "timezone=Asia/Shanghai")
    table.append(['{"id": 1, "ts": "2026-01-05 08:30:00"}'])
    assert table.cat() == [{"id": 1, "ts": "2026-01-05T08:30:00+08:00"}]


def expect_the_python_job_runs(python, folder):
    inputs = {"first": "range(0, 4)", "second": "range(4, 8)", "mended": "range(100, 101)"}
    with duck.connect() as connection:
        for name, ids in inputs.items():
            rows = f"SELECT range AS id, 'p' || range % 2 AS p FROM {ids}"
            connection.execute(f"COPY ({rows}) TO {duck.quote(folder / f'{name}.parquet')}")
        files = [f"./{name}.parquet" for name in inputs]
        run(python, "-c", PYTHON_JOB, folder / "table", *files, env={}, cwd=folder)
        found = connection.sql(f"SELECT id FROM {duck.scan(folder / 'table')} ORDER BY id")
        assert [row[0] for row in found.fetchall()] == [1, 3, 5, 7, 100]


def expect_the_example_builds(prefix, folder):
    shutil.copytree(ROOT / "examples/library", folder / "example")
    build = folder / "example/build"
    run("cmake", "-S", build.parent, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}", env=activated())
    run("cmake", "--build", build, env=activated())
    skep = Installed(prefix / "bin/skep", folder)
    events = shutil.copy(ROOT / "examples/events.jsonl", folder)
    output = run(build / "load_events", skep.warehouse, events, events, env={})
    assert output.splitlines()[-1] == "merged 6 files into 3"
    table = Table(skep, "events", "")
    table.path = skep.warehouse / "shop.db/events"
    assert table.query("count(*), count(DISTINCT event_id), count(DISTINCT dt)") == [(24, 12, 3)]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install") / "a prefix"
    run(ROOT / "dev", "build")
    run("cmake", "--install", RELEASE, "--prefix", folder)
    return folder


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(ROOT / "dev", "package", folder)
    return folder


@pytest.fixture(scope="module")
def unpacked(dist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("edge node") / "my tools"
    folder.mkdir()
    run("tar", "-xzf", dist / f"skep-{VERSION}.tar.gz", "-C", folder)
    return folder / f"skep-{VERSION}"


@pytest.fixture(scope="module")
def conda_prefix(dist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("conda") / "env"
    channels = ["--override-channels", "-c", dist / "conda", "-c", "conda-forge"]
    create = [MICROMAMBA, "create", "-y", "-p", folder, "--strict-channel-priority", *channels]
    run(*create, "skep", env=os.environ | {"MAMBA_REGISTER_ENVS": "false"})
    (record,) = folder.glob("conda-meta/skep-*.json")
    assert json.loads(record.read_text())["url"].startswith(dist.as_uri())
    return folder


def test_cmake_installs_a_program_that_works(prefix, tmp_path):
    expect_the_main_job_runs(Installed(prefix / "bin/skep", tmp_path))
    for path in (
        "licenses/skep/LICENSE",
        "bash-completion/completions/skep",
        "zsh/site-functions/_skep",
        "fish/vendor_completions.d/skep.fish",
    ):
        assert (prefix / "share" / path).stat().st_size > 1000


def test_the_example_builds_against_the_installed_package(prefix, tmp_path):
    expect_the_example_builds(prefix, tmp_path)


def test_the_installed_headers_are_the_public_ones_and_need_no_others(prefix, tmp_path):
    include = prefix / "include"
    headers = {str(path.relative_to(include)) for path in include.rglob("*.h")}
    assert headers == {
        f"skep/{folder}/{name}.h"
        for folder, names in PUBLIC_HEADERS.items()
        for name in names.split()
    }
    listing = tmp_path / "read"
    for header in sorted(headers):
        alone = ("-fsyntax-only", "-xc++", include / header)
        run("g++", "-std=c++23", "-I", include, "-MD", "-MF", listing, *alone)
        read = map(os.path.normpath, listing.read_text().split())
        assert not [path for path in read if path.startswith(f"{PREFIX}/include/")]


def test_the_build_assumes_no_vector_extension():
    for entry in json.loads((RELEASE / "compile_commands.json").read_text()):
        assert not re.search(r" -m(arch|avx|bmi|fma|popcnt|sse[34]|ssse)", entry["command"]), entry
    assert re.search(r"-march=\s+x86-64\n", run("g++", "-Q", "--help=target"))
    # Arrow's build needs x86-64-v2, and the loader refuses a processor below what the notes ask.
    assert not re.search(r"ISA needed:.*x86-64-v[34]", run("readelf", "--notes", SKEP))


def test_the_archive_runs_the_main_job(unpacked, tmp_path, topic):
    (tmp_path / "link").symlink_to(unpacked / "bin/skep")
    skep = Installed(tmp_path / "link", tmp_path)
    expect_the_main_job_runs(skep)
    expect_ingest_runs(skep, topic)
    expect_time_zones_work(skep)


def test_the_archive_needs_only_glibc_and_does_not_know_the_toolchain(unpacked):
    for binary in [unpacked / "bin/skep", *unpacked.glob("lib/**/*.so*")]:
        for name, path in re.findall(r"\t(\S+) => (.*)", run("ldd", binary)):
            assert GLIBC.match(name) or path.startswith(str(unpacked)), (binary, name, path)
    # The program names headers in its assertions, and never opens them.
    mention = re.compile(re.escape(bytes(PREFIX)) + rb"(?!/include/)[^\0]*")
    for path in filter(Path.is_file, unpacked.rglob("*")):
        assert not mention.findall(path.read_bytes()), path


def test_the_archive_points_its_libraries_at_data_but_keeps_the_users_choice(unpacked, tmp_path):
    skep = Installed(unpacked / "bin/skep", tmp_path)
    table = skep.ids_table()

    def variables():
        table.run("append", "--run", '/usr/bin/env > seen; echo \'{"id": 1, "p": "a"}\'')
        return dict(line.split("=", 1) for line in (tmp_path / "seen").read_text().splitlines())

    seen = variables()
    assert "BEGIN CERTIFICATE" in Path(seen["SSL_CERT_FILE"]).read_text()
    assert seen["AWS_CA_BUNDLE"] == seen["SSL_CERT_FILE"]
    assert Path(seen["SASL_PATH"], "libgssapiv2.so").exists()
    skep.variables["SSL_CERT_FILE"] = "/etc/site.pem"
    assert variables()["SSL_CERT_FILE"] == "/etc/site.pem"


def test_the_archive_has_the_licence_of_all_that_it_holds(unpacked):
    licenses = unpacked / "share/licenses"
    names = re.findall(r"^(\S+) \S+ \S+: ", (licenses / "README").read_text(), re.MULTILINE)
    assert {"libarrow", "libduckdb", "librdkafka", "libstdcxx", "cli11", "tzdata"} <= set(names)
    for name in ("skep", *names):
        assert any(path.is_file() for path in (licenses / name).rglob("*")), name


def test_the_conda_package_runs_the_main_job(conda_prefix, tmp_path, topic):
    for binary in (conda_prefix / "bin/skep", conda_prefix / "lib/libskep.so"):
        assert str(PREFIX) not in run("readelf", "--dynamic", binary)
    skep = Installed(conda_prefix / "bin/skep", tmp_path)
    expect_the_main_job_runs(skep)
    expect_ingest_runs(skep, topic)
    expect_time_zones_work(skep)


def test_the_conda_package_has_the_python_package(conda_prefix, tmp_path):
    expect_the_python_job_runs(conda_prefix / "bin/python", tmp_path)


def test_the_example_builds_against_the_conda_package(conda_prefix, tmp_path):
    expect_the_example_builds(conda_prefix, tmp_path)


def test_pip_installs_from_a_git_url(tmp_path):
    # A repository of its own, so that changes count before they are committed.
    source = tmp_path / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "dist", "warehouse"))
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Copy"]):
        run("git", *step, cwd=source)
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    # With the release build's flags, and a folder as deep as its, ccache has most of the objects.
    (tmp_path / "tmp").mkdir()
    for_ccache = {
        "TMPDIR": str(tmp_path / "tmp"),
        "CCACHE_BASEDIR": str(tmp_path),
        "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        "SKBUILD_BUILD_DIR": "build/release",
        "CMAKE_ARGS": "-DCMAKE_COMPILE_WARNING_AS_ERROR=ON",
    }
    python = tmp_path / "venv/bin/python"
    install = [python, "-m", "pip", "install", f"git+{source.as_uri()}"]
    run(*install, env=activated() | for_ccache)
    shutil.rmtree(source)
    expect_the_python_job_runs(python, tmp_path)
    (metadata,) = tmp_path.glob(f"venv/lib/*/site-packages/skep-{VERSION}.dist-info")
    assert (metadata / "licenses/LICENSE").exists()
