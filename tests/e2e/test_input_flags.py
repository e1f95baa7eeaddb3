"""A flag for input takes effect or is named, on the command line and in Python alike."""

import json
import re
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import skep as package
from skep import _options
from tools.paths import SKEP

DEFINITION = "(id BIGINT, grade STRING, n INT) PARTITIONED BY (p STRING)"
RECORDS = [
    {"id": 1, "grade": "NA", "n": -999, "p": "[none]"},
    {"id": 2, "grade": "B", "n": 7, "p": "x"},
]
NULLS = ["NA", "-999", "[none]"]
NULL_FLAGS = [f"--null-text={text}" for text in NULLS]
ROWS = [{"id": 1, "grade": None, "n": None, "p": None}, RECORDS[1]]
CSV_FLAGS = [
    ["--delimiter", ";"],
    ["--quote", "none"],
    ["--escape", "\\"],
    ["--skip-lines", "1"],
    ["--no-header"],
    ["--decimal-mark", ","],
]


@pytest.fixture
def table(skep, monkeypatch):
    monkeypatch.setenv("SKEP_WAREHOUSE", str(skep.warehouse))
    return skep.create(DEFINITION)


def spelled(delimiter=None):
    if delimiter is None:
        return [json.dumps(record) for record in RECORDS]
    return [delimiter.join(map(str, record.values())) for record in RECORDS]


def save(skep, extension):
    path = skep.folder / f"in.{extension}"
    if extension == "parquet":
        pq.write_table(pa.Table.from_pylist(RECORDS), path)
    else:
        path.write_text(
            "\n".join(["id,grade,n,p", *spelled(",")] if extension == "csv" else spelled())
        )
    return path


@pytest.mark.parametrize("extension", ["json", "csv", "parquet"])
def test_each_null_text_holds_in_each_format(extension, skep, table):
    table.run("append", save(skep, extension), *NULL_FLAGS)
    assert table.cat() == ROWS


@pytest.mark.parametrize(("kind", "delimiter"), [("json", None), ("csv", ","), ("text", "\1")])
def test_ingest_remembers_each_null_text(kind, delimiter, table, topic):
    topic.produce(spelled(delimiter))
    table.ingest(topic, "--input-format", kind, *NULL_FLAGS)
    topic.produce(spelled(delimiter))
    table.ingest(topic).says("--null-text NA --null-text -999")
    assert table.cat() == [ROWS[0], ROWS[0], ROWS[1], ROWS[1]]


def test_null_text_holds_within_values_but_for_keys(skep):
    table = skep.create("(id INT, m MAP<STRING, INT>, l ARRAY<DATE>)")
    lines = ['{"id": 1, "m": {"NA": "NA"}, "l": [""]}']
    table.append(lines, status=1).says("--null-text NA")
    table.append(lines, "--null-text", "NA", status=1).says("--null-text ''")
    table.append(lines, "--null-text", "NA", "--null-text", "")
    table.run("append", table.name, "--null-text", "NA")
    assert table.query("m, l") == [({"NA": None}, [None])] * 2


def test_null_text_does_not_make_a_new_column_a_string(skep):
    skep.run("append", "out/new", "-", "--null-text", "NA", stdin='{"n": "NA"}\n{"n": 2}\n')
    assert pq.read_table(skep.folder / "out/new").to_pydict() == {"n": [None, 2]}


def test_a_flag_that_suits_no_input_is_refused(skep, table):
    json_file, parquet_file = save(skep, "json"), save(skep, "parquet")
    for flags in CSV_FLAGS:
        table.run("append", json_file, parquet_file, *flags, status=2).says(flags[0])
    table.run("append", parquet_file, "--encoding", "GBK", status=2).says("--encoding")
    table.run("append", json_file, "--max-reject-rate", "10%", status=2).says("--bad-records")
    assert table.files() == []
    table.run("append", save(skep, "csv"), json_file, "--quote", "none")
    table.run("append", table.name, "--input-format", "csv", status=2).says("--input-format")
    table.run("append", json_file, "--time-format", "epoch_s").says("--time-format has no effect")


def test_adopting_takes_no_flag_for_reading(skep, table):
    others = [["--null-text", "NA"], ["--truncate-times"], ["--bad-records", "reject"]]
    for flags in [*CSV_FLAGS, *others, ["--input-format", "orc"]]:
        table.run("append", save(skep, "parquet"), "--adopt", *flags, status=2).says(flags[0])


@pytest.mark.parametrize("kind", ["json", "text"])
def test_ingest_refuses_the_flags_of_another_format(kind, table, topic):
    for flags in (["--quote", "none"], ["--escape", "\\"], ["--decimal-mark", ","]):
        table.ingest(topic, "--input-format", kind, *flags, status=2).says(flags[0])


@pytest.mark.parametrize(
    ("command", "keywords"),
    [("append", _options.LocalAppend), ("overwrite", _options.LocalOverwrite)],
)
def test_python_has_a_keyword_for_each_flag(command, keywords):
    text = subprocess.check_output([SKEP, command, "--help"], text=True)
    flags = {name.replace("-", "_") for name in re.findall(r"^ {2,10}--([\w-]+)", text, re.M)}
    flags.add("partition_by")
    # A keytab is for a whole process, which a library does not own.
    assert flags - {"help", "json", "keytab", "principal"} == keywords.__annotations__.keys()


def test_python_reads_a_file_as_the_command_line_does(skep):
    table = skep.create("(id INT, name STRING, cost DOUBLE, due DATE)")
    source = skep.folder / "export"
    source.write_bytes("0:title:0:0\n1:'Zoë ^'Z^':':1,5:1\n2:NA:-:2\nx:y:0:3\n".encode("cp1252"))
    options = {
        "warehouse": skep.warehouse,
        "input_format": "csv",
        "encoding": "WINDOWS-1252",
        "skip_lines": 1,
        "no_header": True,
        "delimiter": ":",
        "quote": "'",
        "escape": "^",
        "decimal_mark": ",",
        "null_text": ["NA", "-"],
        "time_format": {"due": "epoch_day"},
        "bad_records": "reject",
    }
    for rate in ("0%", 0):
        with pytest.raises(package.BadInputError, match="max_reject_rate"):
            package.append(table.name, source, **options, max_reject_rate=rate)
    assert package.append(table.name, source, **options).rejects == 1
    assert package.overwrite(table.name, run=f"cat {source}", **options).rows == 2
    assert table.cat() == [
        {"id": 1, "name": "Zoë 'Z':", "cost": 1.5, "due": "1970-01-02"},
        {"id": 2, "name": None, "cost": None, "due": "1970-01-03"},
    ]


def test_python_ignores_no_option_for_a_frame(table):
    frame = pa.Table.from_pylist(RECORDS)
    for option in (
        {"delimiter": ";"},
        {"encoding": "GBK"},
        {"input_format": "csv"},
        {"run": "true"},
    ):
        with pytest.raises(package.UsageError):
            package.append(table.name, frame, **option)
    package.append(table.name, frame, null_text=NULLS)
    assert table.cat() == ROWS
