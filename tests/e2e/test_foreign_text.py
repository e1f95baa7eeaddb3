"""JSON and CSV tables that other tools define: skep merges them, and reads what Spark reads."""

import pytest
from support import json_lines, unchanged
from test_compact_orc import files_in
from test_warehouse_kinds import CSV_SERDE, JSON_SERDE

from tools.servers.metastore import VERSIONS
from tools.spark import ZONE

pytestmark = pytest.mark.parametrize("metastore", VERSIONS[:1], indirect=True)

STRINGS = "(id STRING, a STRING, b STRING)"


def filled(hive, definition, *texts, suffix=""):
    table = hive.create(definition)
    for number, text in enumerate(texts):
        (table.path / f"part-{number}{suffix}").write_bytes(text.encode())
    return table


def by_spark(hive, table, columns="*"):
    hive.spark.sql(f"REFRESH TABLE {table.name}")
    return hive.spark.sql(f"SELECT {columns} FROM {table.name} ORDER BY id").to_pylist()


def by_skep(table, columns="*"):
    query = f"SELECT {columns} FROM {table.name} ORDER BY id"
    return [line["values"] for line in table.skep.run("sql", query, "--json").lines("row")]


def test_any_line_is_cut_as_opencsv_cuts_it(hive, rng):
    pieces = ['"', '"', '""', ",", "\\", " ", "a", "bc", "é", "😀"]
    lines = [f"{i}," + "".join(rng.choices(pieces, k=rng.randrange(9))) for i in range(3000)]
    table = filled(hive, f"{STRINGS} {CSV_SERDE}", "\n".join(lines))
    assert by_skep(table) == by_spark(hive, table)


@pytest.mark.parametrize("options", ["", "OPTIONS (sep '||', escape '\"', nullValue 'NA')"])
def test_what_spark_wrote_as_csv_is_read_as_spark_reads_it(options, hive, rng):
    pieces = ['"', ",", "||", "\\", " ", "a", "NA", "é", "#"]
    values = ["".join(rng.choices(pieces, k=rng.randrange(5))) for _ in range(600)]
    rows = ", ".join(f"('{i}', r'{a}', r'{values[i - 1]}')" for i, a in enumerate(values))
    table = hive.create(f"{STRINGS} USING csv {options}")
    hive.spark.sql(f"INSERT INTO {table.name} VALUES {rows}, ('x', NULL, NULL)")
    assert by_skep(table) == by_spark(hive, table)


@pytest.mark.parametrize("clauses", ["USING json", "USING csv", JSON_SERDE, "STORED AS AVRO"])
def test_each_type_is_read_as_spark_reads_it(clauses, hive):
    hive.skep.variables["TZ"] = ZONE
    values = {
        "id INT": "int(id)",
        "big BIGINT": "xxhash64(id)",
        "flag BOOLEAN": "id % 2 = 0",
        "real DOUBLE": "id / 7",
        "single FLOAT": "float(id / 7)",
        "price DECIMAL(20,3)": "id * 1000003 / 8",
        "word STRING": "concat('é\"', id)",
        "day DATE": "date_add(date'1500-01-01', int(id) * 9000)",
        "moment TIMESTAMP": "timestamp_millis(id * 86400123457 - 1000000000000)",
    }
    if "csv" not in clauses:
        values["tags MAP<STRING, ARRAY<INT>>"] = "map('a', array(int(id), NULL))"
        values["place STRUCT<x: INT, y: STRING>"] = "named_struct('x', int(id), 'y', NULL)"
    table = hive.create(f"({', '.join(values)}) {clauses}")
    rows = ", ".join(f"if(id = {i + 1}, NULL, {value})" for i, value in enumerate(values.values()))
    hive.spark.sql(f"INSERT INTO {table.name} SELECT {rows} FROM range(30)")
    table.run("config", f"timezone={ZONE}")
    names = [column.split()[0] for column in values]
    columns = ", ".join(["id", *(f"string({name}) AS {name}" for name in names[1:])])
    assert by_skep(table, columns) == by_spark(hive, table, columns)


@pytest.mark.parametrize(
    ("clauses", "line"),
    [
        ("USING json", '{"id": 1'),
        ("USING json", '[{"id": 1}, {"id": 2}]'),
        ("USING json", '{"id": "one"}'),
        (JSON_SERDE, '{"id": 1} {"id": 2}'),
        ("USING csv", "one"),
        ("USING csv", '"1"x'),
    ],
)
def test_a_line_on_which_engines_differ_stops_a_read_but_no_merge(clauses, line, hive):
    table = filled(hive, f"(id INT) {clauses}", line, line)
    before = by_spark(hive, table)
    hive.skep.run("cat", table.name, status=1).says("part-0")
    table.run("compact", "--min-age", "0s")
    assert (len(files_in(table.path)), by_spark(hive, table)) == (1, before)


def test_one_header_is_kept_and_other_headers_stay_apart(hive):
    texts = ["id,a,b\n1,x,y", "\ufeffid,a,b\n2,x,y\n", "id,a,b\n", "id,b,a\n3,x,y\n"]
    table = filled(hive, f"{STRINGS} USING csv OPTIONS (header 'true')", *texts, suffix=".csv")
    before = by_spark(hive, table)
    table.run("compact", "--min-age", "0s", "--verify")
    merged = sorted(path.read_text() for path in files_in(table.path))
    assert merged == ["id,a,b\n1,x,y\n2,x,y\n", texts[3]]
    assert by_spark(hive, table) == by_skep(table) == before


def test_a_header_that_only_some_readers_skip_needs_the_users_word(hive):
    definition = f"{STRINGS} {CSV_SERDE} TBLPROPERTIES ('skip.header.line.count'='1')"
    table = filled(hive, definition, "id,a,b\n1,x,y\n", "id,a,b\n2,x,y\n")
    with unchanged(table.path):
        table.run("compact", "--min-age", "0s", status=1).says("--header")
    table.run("compact", "--min-age", "0s", "--header")
    assert [path.read_text() for path in files_in(table.path)] == ["id,a,b\n1,x,y\n2,x,y\n"]
    assert [row["id"] for row in json_lines(hive.skep.run("cat", table.name).stdout)] == ["1", "2"]


@pytest.mark.parametrize(
    "clauses",
    [
        "USING json OPTIONS (multiLine 'true')",
        "USING csv OPTIONS (lineSep ';')",
        "USING csv OPTIONS (encoding 'UTF-16')",
        "USING csv OPTIONS (pathGlobFilter '*.csv')",
        "USING text OPTIONS (wholetext 'true')",
    ],
)
def test_a_table_whose_rows_are_not_lines_is_not_merged(clauses, hive):
    table = filled(hive, f"(id STRING) {clauses}", '{"id": "1"}\n', '{"id": "2"}\n')
    option = clauses.split("(")[1].split()[0]
    with unchanged(table.path):
        table.run("compact", "--min-age", "0s", status=1).says(option)
        summary = hive.skep.run("compact", hive.skep.database, "--min-age", "0s", "--json").summary
    assert summary["tables_skipped"] == 1


def test_a_value_whose_quote_stays_open_is_not_lost_in_a_copy(hive):
    table = filled(hive, f"{STRINGS} {CSV_SERDE}", '1,a,"two\nlines"\n')
    copy = hive.create(f"{STRINGS} STORED AS PARQUET", "copy")
    copy.run("append", table.name, status=1).says("stays open", "line 1")
    insert = f"INSERT INTO {copy.name} SELECT * FROM {table.name}"
    hive.skep.run("sql", insert, status=1).says("stays open")
    assert copy.cat() == []
