"""--help, its examples, and shell completion."""

import gzip
import os
import re
import subprocess

import pytest

from tools import duck
from tools.paths import SKEP
from tools.servers.server import free_ports

CLICK = '{"id": 1, "ts": "2026-01-05 10:30:00", "url": "/"}\n'


def help_of(*command):
    return subprocess.check_output([SKEP, *command, "--help"], text=True)


COMMANDS = re.findall(r"^  (\w+) ", help_of().split("SUBCOMMANDS:")[1].split("Examples:")[0], re.M)


def bash(skep, script, *arguments):
    path = f"{SKEP.parent}{os.pathsep}{os.defpath}"
    done = subprocess.run(
        ["bash", "-e", "-c", script, "bash", *arguments],
        env={"PATH": path, "TZ": "UTC"},
        cwd=skep.folder,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
    return done.stdout


def offered(skep, line):
    """What bash offers at the end of the line."""
    script = """source <(skep completion bash)
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _skep skep "${@: -1}" "${@: -2:1}" || true
        echo "${COMPREPLY[@]}"
    """
    return bash(skep, script, *line.split(" ")).split()


@pytest.fixture
def clicks(skep):
    """The table and the files that the examples name."""
    skep.run("sql", "CREATE DATABASE web")
    columns = "(id BIGINT, ts TIMESTAMP, url STRING) PARTITIONED BY (dt DATE)"
    skep.run("sql", f"CREATE TABLE web.clicks {columns} STORED AS PARQUET")
    for _ in range(2):
        skep.run("append", "web.clicks", "-", "--partition", "dt=2026-01-05", stdin=CLICK)
    (skep.folder / "clicks.jsonl").write_text(CLICK)
    (skep.folder / "clicks.jsonl.gz").write_bytes(gzip.compress(CLICK.encode()))
    (skep.folder / "clicks.csv").write_text("id,url\n2,/\n")
    (skep.folder / "nightly.hql").write_text("INSERT INTO web.clicks SELECT * FROM web.clicks")
    parquet = duck.quote(skep.folder / "clicks.parquet")
    duck.connect().execute(f"COPY (SELECT 1 AS id, 'DE' AS country) TO {parquet}")


@pytest.mark.xdist_group("servers")
@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_the_examples_in_help_run(skep, clicks, request, command):
    examples = help_of(*command.split()).split("\nExamples:\n")[1]
    assert examples.count("skep ") >= 2
    if command in ("ingest", "undo"):
        topic = request.getfixturevalue("topic")
        topic.produce([CLICK])
        here = f"--brokers {topic.brokers} --topic {topic.name} --until-end"
        examples = examples.replace("--brokers kafka:9092 --topic clicks", here)
        if command == "undo":
            bash(skep, f"skep ingest web.clicks {here} --partition dt=2026-01-06")
    if command == "doctor":
        here = " ".join(request.getfixturevalue("topic").flags)
        examples = examples.replace("--brokers kafka:9092 --topic clicks", here)
    if command == "keep":
        examples = examples.replace("127.0.0.1:9465", f"127.0.0.1:{free_ports(1)[0]}")
        examples = examples.replace("skep keep", "timeout --preserve-status 2 skep keep")
    if command == "completion":
        examples = "\n".join(re.findall(r"skep completion \w+", examples))
    bash(skep, examples)


def test_bash_offers_each_command_and_each_flag_that_help_shows(skep):
    assert offered(skep, "skep ") == COMMANDS
    assert {"sql", "config", "completion"} < set(COMMANDS)
    for command in COMMANDS:
        options = help_of(command).split("Examples:")[0]
        names = re.findall(r"^  (?:-\w,)? {5,8}(--[\w-]+(?:, --[\w-]+)*)", options, re.M)
        shown = [flag for each in names for flag in each.split(", ")]
        assert sorted(offered(skep, f"skep {command} --")) == sorted(shown)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("skep ov", ["overwrite"]),
        ("skep --warehouse here compact web.clicks --me", ["--method", "--metastore", "--memory"]),
        ("skep compact web.clicks --method ", ["auto", "copy", "rewrite"]),
        ("skep compact web.clicks --method = c", ["copy"]),
        ("skep ingest web.clicks --start ", ["earliest", "latest"]),
        ("skep completion ", ["bash", "zsh", "fish"]),
        ("skep append web.clicks ", []),
    ],
)
def test_bash_offers_what_fits_the_place(skep, line, expected):
    assert offered(skep, line) == expected


def test_bare_skep_prints_the_help(skep):
    outcome = skep.run()
    assert (outcome.stdout, outcome.stderr) == (help_of(), "")


def test_help_is_also_a_word(skep):
    assert skep.run("help").stdout == help_of()
    assert skep.run("help", "compact").stdout == help_of("compact")


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("inspect events", "write ./events"),
        ("compact events", "write ./events"),
        ("history web", "web is a database"),
        ("append clicks.jsonl web.clicks", "the table comes first"),
        ("sql nightly.sql", "pass it with -f"),
    ],
)
def test_a_slip_is_told_what_was_meant(skep, clicks, line, hint):
    skep.run("append", "./events", "clicks.jsonl")
    skep.run(*line.split(), status=1).says(hint)


def test_completion_names_the_shells_that_it_knows(skep):
    skep.run("completion", "csh", status=2).says('"csh" is not bash, zsh or fish')
