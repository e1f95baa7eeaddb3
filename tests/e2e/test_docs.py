"""The README and the guides work as they are written. docs/development.md has the rules."""

import json
import os
import re
import select
import socket
import subprocess
import sys
from datetime import date
from pathlib import Path, PurePosixPath

import pytest
from manual import (
    COMMANDS,
    DOCS,
    GUIDES,
    NOT_COMMANDS,
    OUTPUT,
    PAGES,
    README,
    RUNNERS,
    SAMPLE,
    TASKS,
    Page,
    readdressed,
)

from tools import duck
from tools.paths import ROOT, SKEP
from tools.servers.hdfs_cluster import USER
from tools.servers.metastore import VERSIONS, Metastore
from tools.servers.server import HOST, free_ports
from tools.topic import Topic

EXAMPLES = ROOT / "examples"
CLICKS = [
    {"id": 100 + hour, "ts": f"2026-01-06 {hour:02}:30:00", "url": "/", "dt": "2026-01-06"}
    for hour in range(4)
]
TOPICS = {
    "clicks": [json.dumps(click) for click in CLICKS],
    "visits": (EXAMPLES / "visits.jsonl").read_text().splitlines(),
    "shop.stock": (EXAMPLES / "stock-changes.jsonl").read_text().splitlines(),
}
SPARK_DEFAULTS = f"""
spark.master local[2]
spark.driver.host {HOST}
spark.driver.bindAddress {HOST}
spark.driver.extraJavaOptions -XX:TieredStopAtLevel=1 -Djava.net.preferIPv4Stack=true
spark.ui.enabled false
"""


@pytest.fixture(scope="module")
def brokers(kafka):
    """The address of a broker that has the pages' topics."""
    for name, records in TOPICS.items():
        topic = Topic(kafka.address, name)
        topic.create()
        topic.produce(records)
        topic.disconnect()
    return kafka.address


@pytest.fixture
def own_cluster(tmp_path):
    """The variables of a user who has a cluster. Any use of it fails the test."""
    with socket.create_server((HOST, 0)) as server:
        address = f"{HOST}:{server.getsockname()[1]}"
        site = tmp_path / "site"
        site.mkdir()
        for name, key, value in [
            ("hive-site.xml", "hive.metastore.uris", f"thrift://{address}"),
            ("core-site.xml", "fs.defaultFS", f"webhdfs://{address}"),
        ]:
            setting = f"<property><name>{key}</name><value>{value}</value></property>"
            (site / name).write_text(f"<configuration>{setting}</configuration>")
        yield {
            "SKEP_METASTORE": f"thrift://{address}",
            "SKEP_WAREHOUSE": str(site / "warehouse"),
            **dict.fromkeys(["HIVE_CONF_DIR", "SPARK_CONF_DIR", "HADOOP_CONF_DIR"], str(site)),
        }
        assert select.select([server], [], [], 0)[0] == [], "something has connected"
        assert not (site / "warehouse").exists()


@pytest.fixture
def own_metastore(tmp_path):
    """Not the shared one, since a page chooses its own database names."""
    with Metastore(tmp_path / "metastore", VERSIONS[0]) as server:
        yield server


@pytest.fixture
def follow(request, tmp_path):
    """Runs a page with the servers that it shows, and returns the directory where it ran."""

    def run(page, **further_variables):
        fixture = request.getfixturevalue
        (tmp_path / "spark-defaults.conf").write_text(SPARK_DEFAULTS)
        addresses = {"127.0.0.1:9464": f"{HOST}:{free_ports(1)[0]}"}
        addresses["http://127.0.0.1:9464"] = f"http://{addresses['127.0.0.1:9464']}"
        variables = {
            "PATH": f"{SKEP.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}",
            "PYTHONPATH": os.environ["PYTHONPATH"],
            "HOME": str(tmp_path),
            "LC_ALL": "C.UTF-8",
            "TZ": "America/Sao_Paulo",  # The examples must not rely on a host in UTC.
            "SPARK_CONF_DIR": str(tmp_path),
            "SPARK_LOCAL_IP": HOST,
            "AWS_EC2_METADATA_DISABLED": "true",
            **further_variables,
        }
        if "JAVA_HOME" in os.environ:
            variables["JAVA_HOME"] = os.environ["JAVA_HOME"]
        if page.shows(shown := "localhost:9092"):
            addresses[shown] = fixture("brokers")
        if page.shows(shown := "thrift://localhost:9083"):
            addresses[shown] = fixture("own_metastore").uri
        if page.shows(shown := "hdfs:///lake"):
            fixture("hdfs").client.make_directory(PurePosixPath("/lake"), USER)
            variables |= fixture("hdfs").variables(tmp_path / "hadoop", USER)
            addresses[shown] = shown
        if page.shows(shown := "s3a://lake"):
            fixture("minio").client.make_bucket("lake")
            variables |= fixture("minio").variables
            addresses[shown] = shown
        page.run(tmp_path / "work", variables, addresses)
        return tmp_path / "work"

    return run


def test_the_quick_start_leaves_its_rows_here_whatever_the_environment_names(follow, own_cluster):
    table = follow(README, **own_cluster) / "warehouse" / "web.db" / "clicks"

    output = [block for block in README.blocks if block.mark == OUTPUT][-1]
    shown = [json.loads(line) for line in output.text.splitlines()]
    rows = duck.connect().sql(f"SELECT id, url, dt FROM {duck.scan(table)} ORDER BY id").fetchall()
    assert rows == [
        (row["id"], row["url"], date.fromisoformat(row["dt"])) for row in shown + CLICKS
    ]
    assert len(list((table / "dt=2026-01-05").iterdir())) == 1


def test_the_sample_is_made_here_whatever_the_environment_names(follow, own_cluster):
    assert (follow(SAMPLE, **own_cluster) / "warehouse" / "web.db" / "clicks").is_dir()


def test_the_demo_runs_whatever_the_environment_names(own_cluster):
    command = [sys.executable, "-m", "tools.demo"]
    subprocess.run(command, cwd=ROOT, env=os.environ | own_cluster, check=True, timeout=120)


def test_the_task_pages_stay_under_8000_words():
    assert 0 < sum(len(page.text.split()) for page in TASKS) < 8000


@pytest.mark.parametrize("page", TASKS, ids=str)
def test_a_task_page_starts_with_a_command_and_its_output(page):
    command, output = page.blocks[:2]
    assert command.mark in RUNNERS
    assert output.mark == OUTPUT
    assert len(page.text.partition("```")[0].split()) <= 60


@pytest.mark.parametrize(
    ("task", "example"),
    [("envelope.md", "stock-changes.jsonl"), ("nightly.md", "skep-compact.cron")],
)
def test_a_task_page_shows_its_example_file(task, example):
    shown = re.sub(r"(?m)^#.*\n", "", (EXAMPLES / example).read_text())
    assert shown in [block.text for block in Page(DOCS / "tasks" / task).blocks]


def test_the_cron_line_merges_the_sample_and_sends_no_mail(follow, tmp_path):
    warehouse = follow(SAMPLE) / "warehouse"
    variables = {
        "PATH": f"{SKEP.parent}:{os.defpath}",
        "HOME": str(tmp_path),
        "SKEP_WAREHOUSE": str(warehouse),
    }
    line = (EXAMPLES / "skep-compact.cron").read_text().splitlines()[-1]
    command = ["sh", "-c", line.split(maxsplit=6)[6]]
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, timeout=60)
    assert done.stdout + done.stderr == b""
    assert len(list(warehouse.glob("web.db/clicks/*/*.parquet"))) == 1
    assert len(list(warehouse.glob("web.db/orders/*.orc"))) == 1


def test_the_quick_start_runs_each_cure():
    cures = re.findall(r"\| `(skep [^`]*)` \|", README.prose)
    assert len(cures) == 3
    assert [cure for cure in cures if not README.shows(cure)] == []


@pytest.mark.parametrize(
    "page", [page for page in GUIDES if page.examples and page not in (README, SAMPLE)], ids=str
)
def test_a_guide_runs_and_writes_a_table(page, follow, request):
    folder = follow(page)

    if page.shows("hdfs:///lake"):
        files = request.getfixturevalue("hdfs").client.files(PurePosixPath("/lake/clicks"))
        assert sum(path.suffix == ".parquet" for path in files) == 1
    else:
        assert list(folder.parent.rglob(".skep-table"))


@pytest.mark.parametrize("page", GUIDES, ids=str)
def test_no_command_escapes_the_run(page):
    assert page.text.count("```") == 2 * len(page.blocks)
    for block in page.blocks:
        if block.mark not in (*RUNNERS, OUTPUT):
            assert block.is_exempt or block.mark in NOT_COMMANDS, block
            assert not re.search(r"(^|[|;&$]) *skep ", block.text, re.MULTILINE), block


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("```sh\nskep cat missing | cat\ntrue\n```\n", "exit 1"),
        ("```sql\nSELECT FROM;\n```\n", "exit"),
        ("```python\nraise SystemExit(7)\n```\n", "exit 7"),
        ("```sh\necho 1\n```\n\n```text output\n2\n```\n", "line 5"),
    ],
    ids=["sh", "sql", "python", "output"],
)
def test_a_wrong_example_fails(text, complaint, follow, tmp_path):
    page = Page(tmp_path / "wrong.md")
    page.path.write_text(text)
    with pytest.raises(AssertionError, match=complaint):
        follow(page)


@pytest.mark.parametrize("address", ["kafka:9092", "s3a://lakeside/t", "127.0.0.1:9000"])
def test_an_address_without_a_test_server_is_refused(address):
    with pytest.raises(AssertionError, match="no test server"):
        readdressed(f"echo {address}", {"s3a://lake": "s3a://lake"})


@pytest.mark.parametrize(
    "page",
    [
        *PAGES,
        Page(ROOT / "CHANGELOG.md"),
        pytest.param(Page(EXAMPLES / "README.md"), id="examples"),
    ],
    ids=str,
)
def test_links_resolve(page):
    broken = [
        f"{path.relative_to(ROOT)}#{anchor}"
        for path, anchor in page.links
        if not path.exists() or (anchor and Page(path).anchors.count(anchor) != 1)
    ]
    assert broken == []


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_each_row_of_a_table_has_the_cells_of_its_header(page):
    assert page.ragged_rows == []


def test_a_row_with_other_cells_is_noticed(tmp_path):
    page = Page(tmp_path / "table.md")
    wrong = ["| a | b | c |", "| a |", "| `a|b` | c |"]
    page.path.write_text(
        "\n".join(["| A | B |", "|---|---|", r"| `a\|b` | c |", *wrong, "", "| C |"])
    )
    assert page.ragged_rows == wrong


def test_the_readme_links_every_page():
    linked = {path for path, _ in README.links}
    assert [str(page) for page in PAGES if page != README and page.path not in linked] == []


def test_the_source_names_only_pages_that_exist():
    sources = [
        path
        for folder in ("cli", "examples", "python", "src", "tools")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".cc", ".cron", ".h", ".md", ".py")
    ]
    pages = {name for path in sources for name in re.findall(r"docs/[\w/-]+\.md", path.read_text())}
    assert pages
    assert [name for name in pages if not (ROOT / name).exists()] == []


def test_internals_names_only_files_that_exist():
    paths = re.findall(r"`(\w+/[\w/.]*)`", Page(ROOT / "docs" / "internals.md").prose)
    files = [path for path in paths if path.startswith("src/") or path.endswith((".cc", ".h"))]
    assert files
    bases = (ROOT, ROOT / "src" / "skep")
    assert [path for path in files if not any((base / path).exists() for base in bases)] == []


def test_every_command_and_flag_is_documented(skep):
    overview = skep.run("--help").stdout
    commands = re.findall(r"^  ([a-z]+)  ", overview, re.MULTILINE)
    assert "ingest" in commands
    assert [name for name in commands if f"`skep {name} " not in COMMANDS.text] == []

    def flags_in(text):
        return set(re.findall(r"(?<![\w-])(?:--[a-z][a-z-]*|-[A-Za-z]\b)", text))

    helps = overview + "".join(skep.run(name, "--help").stdout for name in commands)
    # Descriptions and examples are left out, since they may name other tools' flags.
    offered = flags_in(" ".join(re.findall(r"^ {2,10}(-\w,? +--\S+|-\S+)", helps, re.MULTILINE)))
    linked = {COMMANDS.path, *(path for path, _ in COMMANDS.links)}
    documented = flags_in("\n".join(page.text for page in PAGES if page.path in linked))
    assert {"--until-end", "-X", "--file"} <= offered
    assert offered - documented == set()
