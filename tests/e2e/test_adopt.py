"""Files that Spark wrote are moved into a table, and never lost on the way."""

import shutil

import pytest
from support import Fault, records, unchanged

FORMATS = ["PARQUET", "ORC", "TEXTFILE"]
DEFINITION = "(id BIGINT, name STRING) PARTITIONED BY (p STRING)"
ROWS = [{"id": i, "name": f"n{i}", "p": f"p{i % 3}"} for i in range(10, 40)]
MOVE = ["--adopt", "--target-size", "1"]  # No file is small enough to be merged.


@pytest.fixture(scope="module")
def spark_outputs(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark-outputs")
    frame = spark.session.sql(
        "SELECT id, concat('n', id) AS name, concat('p', id % 3) AS p FROM range(10, 40, 1, 2)"
    )
    frame.write.partitionBy("p").parquet(str(folder / "PARQUET"))
    frame.write.partitionBy("p").orc(str(folder / "ORC"))
    frame.write.partitionBy("p").csv(str(folder / "TEXTFILE"), sep="\x01", compression="gzip")
    return folder


@pytest.fixture
def output(spark_outputs, tmp_path):
    """A scratch directory with two files in each of three partitions, as Spark left it."""
    return lambda kind: shutil.copytree(spark_outputs / kind, tmp_path / "scratch")


def create(skep, kind, definition=DEFINITION):
    table = skep.create(definition, stored_as=kind)
    table.append(records(range(6)))
    return table


def inodes(folder):
    return {path.stat().st_ino for path in folder.rglob("part-*")}


@pytest.mark.parametrize("kind", FORMATS)
def test_adopted_files_are_moved_in_and_replace_the_old_rows(kind, skep, output, spark):
    table, scratch = create(skep, kind), output(kind)
    sources = inodes(scratch)
    summary = table.run("overwrite", scratch, *MOVE).summary
    assert (summary["files_added"], summary["files_removed"]) == (6, 3)
    assert (inodes(table.path), inodes(scratch)) == (sources, set())

    spark.attach("adopted", table.definition, table.path)
    assert spark.sql("SELECT * FROM adopted ORDER BY id").to_pylist() == ROWS == table.cat()
    table.run("undo", summary["commit"])
    assert [row["id"] for row in table.cat()] == list(range(6))


@pytest.mark.parametrize("kind", FORMATS)
def test_small_files_are_merged_on_their_way_in(kind, skep, output, spark):
    table, scratch = create(skep, kind), output(kind)
    assert table.run("overwrite", scratch, "--adopt").summary["files_added"] == 3
    assert len(inodes(table.path)) == 3
    assert list(scratch.rglob("*part-*")) == []

    spark.attach("adopted", table.definition, table.path)
    assert spark.sql("SELECT * FROM adopted ORDER BY id").to_pylist() == ROWS


def test_adopting_the_same_directory_again_empties_nothing(skep, output):
    table, scratch = create(skep, "PARQUET"), output("PARQUET")
    flags = ["--adopt", "--allow-empty", "--drop-missing"]
    table.run("overwrite", scratch, *flags)
    with unchanged(skep.warehouse):
        table.run("overwrite", scratch, *flags, status=1).says("already adopted")


def test_append_adopts_plain_files_into_a_fixed_partition(skep, output):
    table, scratch = create(skep, "PARQUET"), output("PARQUET")
    (scratch / "p=p0").rename(scratch / "plain")
    summary = table.run("append", scratch / "plain", "--adopt", "--partition", "p=x").summary
    assert summary["rows"] == 10
    assert table.query("count(*), count(*) FILTER (p = 'x')") == [(16, 10)]


@pytest.mark.parametrize("kind", FORMATS)
def test_one_cut_file_stops_the_whole_adoption(kind, skep, output):
    table, scratch = create(skep, kind), output(kind)
    cut = max(scratch.rglob("part-*"))
    cut.write_bytes(cut.read_bytes()[:-10])
    with unchanged(skep.warehouse, scratch):
        table.run("overwrite", scratch, "--adopt", status=1).says(cut.name)


@pytest.mark.parametrize("kind", ["PARQUET", "ORC"])
def test_files_with_another_column_type_are_refused(kind, skep, output):
    table = create(skep, kind, DEFINITION.replace("name STRING", "name DATE"))
    scratch = output(kind)
    with unchanged(skep.warehouse, scratch):
        table.run("overwrite", scratch, "--adopt", status=1).says("name")


@pytest.mark.parametrize(
    ("kind", "given"), [("PARQUET", "ORC"), ("ORC", "TEXTFILE"), ("TEXTFILE", "PARQUET")]
)
def test_files_of_another_format_are_refused(kind, given, skep, output):
    table, scratch = create(skep, kind), output(given)
    with unchanged(skep.warehouse, scratch):
        table.run("overwrite", scratch, "--adopt", status=1)


def test_sources_stay_until_the_commit_point(skep, output):
    table, scratch = create(skep, "PARQUET"), output("PARQUET")
    with unchanged(table.path, scratch):
        table.run("overwrite", scratch, "--adopt", "--dry-run")
        table.run("overwrite", scratch, "--adopt", status=-9, fault=Fault.before_commit("kill"))
        table.run("vacuum", "--retain", "0")


@pytest.mark.parametrize("kind", FORMATS)
def test_abandon_puts_the_sources_back(kind, skep, output):
    table, scratch = create(skep, kind), output(kind)
    fault = Fault.while_publishing(table, "kill", 6)
    with unchanged(table.path, scratch):
        table.run("overwrite", scratch, *MOVE, status=-9, fault=fault)
        assert len(inodes(scratch)) < 6
        table.recover("--abandon")


def test_recover_finishes_an_adoption(skep, output):
    table, scratch = create(skep, "PARQUET"), output("PARQUET")
    fault = Fault.while_publishing(table, "kill", 3)
    table.run("overwrite", scratch, "--adopt", status=-9, fault=fault)
    table.recover()
    assert (table.ids(), inodes(scratch)) == (list(range(10, 40)), set())
