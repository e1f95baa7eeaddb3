"""compact --sort-by, judged by Spark's ORDER BY and by pyarrow."""

import os

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest
from support import unchanged
from test_compact_orc import EXPRESSIONS, FILTERS, compact, files_in

NESTED = ["list", "pairs", "nested"]
KEYS = [name for name in EXPRESSIONS if name not in NESTED]
SELECTED = ", ".join(
    f"if((id + {n}) % 11 = 0, NULL, {value}) AS {name}"
    for n, (name, value) in enumerate(EXPRESSIONS.items())
)


@pytest.fixture(scope="module", params=["parquet", "orc"])
def by_spark(request, spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sorted") / "t"
    rows = spark.session.sql(f"SELECT id, {SELECTED} FROM range(0, 9000, 1, 1)")
    rows.write.save(str(folder), request.param, maxRecordsPerFile=1300)
    return request.param, folder


def linked(source, folder):
    folder.mkdir()
    for path in files_in(source):
        os.link(path, folder / path.name)
    return folder


def read(path):
    is_orc = path.suffix == ".orc"
    return pa.orc.read_table(path) if is_orc else pq.read_table(path, partitioning=None)


def test_each_type_sorts_as_in_spark_and_equal_rows_keep_their_order(by_spark, skep, spark):
    kind, source = by_spark
    orders = [*KEYS, *(f"{key} desc" for key in KEYS), "flag, word desc, real", "ABSENT, Tiny"]
    rows = spark.session.read.load(str(source), kind).coalesce(1).cache()
    rows.createOrReplaceTempView("unsorted")
    for number, order in enumerate(orders):
        folder = linked(source, skep.folder / f"t{number}")
        compact(skep, folder, "--sort-by", order, "--verify")
        (merged,) = files_in(folder)
        expected = spark.sql(f"SELECT id FROM unsorted SORT BY {order}, id")
        assert read(merged)["id"].to_pylist() == expected["id"].to_pylist(), order
    rows.unpersist()


def test_values_and_filters_give_what_they_gave(by_spark, skep, spark):
    kind, source = by_spark
    folder = linked(source, skep.folder / "t")
    compact(skep, folder, "--sort-by", "word, whole desc", "--verify")

    def seen(place, condition):
        query = f"SELECT id FROM {kind}.`{place}` WHERE {condition}"
        return sorted(spark.sql(query)["id"].to_pylist())

    for condition in FILTERS:
        assert seen(folder, condition) == seen(source, condition), condition
    before = pa.concat_tables(map(read, files_in(source))).drop_columns("real")
    assert read(*files_in(folder)).drop_columns("real").sort_by("id").equals(before)


def test_text_sorts_by_its_values_and_keeps_its_lines(skep):
    table = skep.create("(id INT, price DECIMAL(9,2), s STRING)", stored_as="TEXTFILE")
    lines = [b"1\x0110\x01b", b"2\x019.50\x01\\N", b"3\x01-11\x01a", b"4\x01\\N\x01b", b"5"]
    for number, line in enumerate(lines):
        (table.path / f"{number}.txt").write_bytes(line)
    table.run("compact", "--sort-by", "price", "--verify")
    assert files_in(table.path)[0].read_bytes().splitlines() == [lines[i] for i in (3, 4, 2, 1, 0)]


def test_a_setting_sorts_every_merge_and_a_flag_overrides_it(skep):
    table = skep.create("(id INT, s STRING)")
    table.run("config", "sort-by=id desc")
    for i in (2, 3, 1):
        table.append([f'{{"id": {i}, "s": "{i % 3}"}}'])
    skep.run("compact", "db")
    assert read(*table.files())["id"].to_pylist() == [3, 2, 1]
    assert table.run("compact").summary["commits"] == 0
    table.append(['{"id": 4, "s": "3"}'])
    table.run("compact", "--sort-by", "s")
    assert read(*table.files())["id"].to_pylist() == [3, 1, 2, 4]


def test_an_order_that_cannot_be_had_changes_nothing(skep):
    table = skep.create("(id INT, tags ARRAY<INT>) PARTITIONED BY (p STRING)")
    for i in range(2):
        table.append([f'{{"id": {i}, "p": "a"}}'])
    with unchanged(skep.warehouse):
        for order, reason in [
            ("idd", '"id"'),
            ("p", "partition key"),
            ("tags", "nested"),
            ("id sideways", "sideways"),
            ("id,", "a column's name"),
        ]:
            table.run("compact", "--sort-by", order, status=2).says(reason)
            table.run("config", f"sort-by={order}", status=2).says(reason)
        table.run("compact", "--sort-by", "id", "--method", "copy", status=2).says("cannot sort")


def write_random(folder, rng, files, rows):
    folder.mkdir()
    for number in range(files):
        ids = range(number * rows, (number + 1) * rows)
        columns = {"id": ids, "key": [rng.randrange(5000) for _ in ids]}
        columns["text"] = [rng.randbytes(500).hex() for _ in ids]
        pq.write_table(pa.table(columns), folder / f"{number:03}.parquet")
    return pq.read_table(folder)


def test_input_of_ten_times_the_memory_is_sorted(skep, rng):
    folder, memory = skep.folder / "t", 32 << 20
    rows = write_random(folder, rng, 36, 10_000)
    assert sum(path.stat().st_size for path in files_in(folder)) > 10 * memory
    skep.variables["TMPDIR"] = str(spare := skep.folder / "spare")
    spare.mkdir()
    compact(skep, folder, "--sort-by", "key", "--memory", memory, "--files", "1")
    assert read(*files_in(folder)).equals(rows.sort_by("key"))
    assert not list(spare.iterdir())


def test_no_room_for_sorted_runs_loses_nothing(skep, rng):
    folder = skep.folder / "t"
    rows = write_random(folder, rng, 4, 5000)
    flags = ["--sort-by", "key", "--memory", "32MiB"]
    skep.variables["TMPDIR"] = str(skep.folder / "missing")
    compact(skep, folder, *flags, status=1).says("missing")
    assert len(files_in(folder)) == 4
    assert pq.read_table(folder).equals(rows)


@pytest.mark.parametrize(
    ("clause", "text"), [("", '2,"a\nb"\n'), (r"ESCAPED BY '\\'", "2,a\\\nb\n")]
)
def test_a_record_of_several_lines_is_not_torn_apart(clause, text, skep):
    delimited = f"ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' {clause}"
    table = skep.create(f"(id INT, s STRING) {delimited}", stored_as="TEXTFILE")
    for name, lines in {"a": text, "b": '3,"x"\n', "c": "1,y\n"}.items():
        (table.path / name).write_text(lines)
    table.run("compact", "--sort-by", "id", status=5).says("ends within a quote or an escape")
    assert sorted(path.read_text() for path in files_in(table.path)) == ['1,y\n3,"x"\n', text]


@pytest.mark.parametrize("write", [pq.write_table, pa.orc.write_table], ids=["parquet", "orc"])
def test_numbers_are_not_sorted_for_a_table_that_has_them_as_text(write, skep):
    table = skep.create("(v STRING)", stored_as="PARQUET" if write is pq.write_table else "ORC")
    for value in (9, 10):
        write(pa.table({"v": [value]}), table.path / f"part-{value}")
    with unchanged(table.path):
        table.run("compact", "--sort-by", "v", status=5).says("cannot sort by")
