"""Which files compaction takes, and what it does when things go wrong. Each format has its own."""

import errno
import shlex

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import Fault, records, unchanged
from test_locations import at_location, write_foreign


def scatter(folder, ids):
    for i in ids:
        write_foreign(folder / f"part-{i:05}.parquet", [i])


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def lake(skep):
    """The ids 0 to 11, one in a file: eight in p=a and four in p=b."""
    table = at_location(skep)
    scatter(table.path / "p=a", range(8))
    scatter(table.path / "p=b", range(8, 12))
    return table


def test_each_partition_gets_one_file_and_a_second_run_does_nothing(lake):
    summary = lake.run("compact").summary
    assert (summary["files_removed"], summary["files_added"], summary["rows"]) == (12, 2, 12)
    assert (len(lake.files()), lake.ids()) == (2, list(range(12)))
    with unchanged(lake.path.parent):
        assert lake.run("compact").summary["commit"] is None
    lake.run("undo", summary["commit"])
    assert (len(lake.files()), lake.ids()) == (12, list(range(12)))


def test_a_dry_run_lists_the_outputs_and_changes_nothing(lake):
    with unchanged(lake.path.parent):
        outputs = lake.run("compact", "--dry-run").lines("output")
    assert [(line["partition"], line["files_removed"]) for line in outputs] == [
        ("p=a", 8),
        ("p=b", 4),
    ]


def test_where_min_age_and_files_choose_what_is_merged(lake):
    assert lake.run("compact", "--min-age", "1h").summary["commits"] == 0
    lake.run("compact", "--where", "p=a", "--files", 3)
    assert (len(names(lake.path / "p=a")), len(names(lake.path / "p=b"))) == (3, 4)
    assert lake.ids() == list(range(12))


def test_outputs_come_near_the_target_size_even_if_merging_shrinks_them(skep, rng):
    table = at_location(skep)
    table.path.mkdir()
    for i in range(300):
        rows = {"id": [i], "noise": [rng.randbytes(1000)]}
        pq.write_table(pa.table(rows), table.path / f"part-{i:05}.parquet")
    table.run("compact", "--target-size", "64KiB")
    sizes = sorted(path.stat().st_size for path in table.files())
    assert len(sizes) > 2 and sizes[1] >= 48 * 1024 and sizes[-1] <= 80 * 1024
    assert table.run("compact", "--target-size", "64KiB").summary["commits"] == 0
    assert table.ids() == list(range(300))


def test_files_in_a_subdirectory_stay_in_it(lake):
    scatter(lake.path / "p=b" / "HIVE_UNION_SUBDIR_1", range(12, 15))
    lake.run("compact")
    folders = [str(path.parent.relative_to(lake.path)) for path in lake.files()]
    assert sorted(folders) == ["p=a", "p=b", "p=b/HIVE_UNION_SUBDIR_1"]
    assert [row["id"] for row in lake.cat()] == list(range(15))


def test_a_checksum_file_goes_with_its_data_file(lake):
    for name in (".part-00008.parquet.crc", "_SUCCESS", "._SUCCESS.crc"):
        (lake.path / "p=b" / name).write_bytes(b"crc")
    lake.run("compact")
    assert names(lake.path / "p=b")[:-1] == ["._SUCCESS.crc", "_SUCCESS"]


def test_a_link_is_left_alone(lake):
    (lake.path / "p=b" / "linked.parquet").symlink_to(lake.skep.folder / "elsewhere.parquet")
    write_foreign(lake.skep.folder / "elsewhere.parquet", [12])
    (left,) = lake.run("compact", status=5).lines("left")
    assert left["path"].endswith("linked.parquet")
    assert lake.ids() == list(range(13))


def test_files_with_a_header_line_are_not_merged_unasked(skep):
    folder = skep.folder / "export"
    folder.mkdir()
    for i in range(3):
        (folder / f"part-{i}.csv").write_text(f"id,name\n{i},n\n")
    with unchanged(folder):
        skep.run("compact", folder, status=5).says("--no-header")
    assert skep.run("compact", folder, "--no-header", "--json").summary["rows"] == 6


HEADED = {
    "another order": (".csv", "city,land\nLima,Peru\n", "land,city\nItaly,Rome\n"),
    "another order above numbers": (".csv", "id,qty\n1,5\n", "qty,id\n6,2\n"),
    "other names": (".tsv", "city\tland\nLima\tPeru\n", "town\tstate\nRome\tItaly\n"),
    "one column": (".csv", "city\nLima\n", "land\nItaly\n"),
    "years as names": (".csv", "land,2020,2021\nPeru,1,2\n", "land,2021,2022\nItaly,3,4\n"),
    "an index without a name": (".csv", ",city\n0,Lima\n", ",land\n0,Italy\n"),
    "only one has it": (".csv", "1,5\n2,6\n", "qty,id\n7,3\n"),
    "a column more": (".txt", "city;land\nLima;Peru\n", "city;zip;land\nRome;x;Italy\n"),
    "compressed": (".gz", "city|land\nLima|Peru\n", "land|city\nItaly|Rome\n"),
}


@pytest.mark.parametrize("case", HEADED)
def test_files_whose_headers_differ_stay_apart(skep, case):
    extension, *texts = HEADED[case]
    folder = skep.folder / "export"
    folder.mkdir()
    for i, text in enumerate(texts):
        with pa.output_stream(folder / f"part-{i}{extension}") as file:
            file.write(text.encode())
    with unchanged(folder):
        skep.run("compact", folder, status=5).says("may have a header", "--no-header")


@pytest.mark.parametrize("line", ["{i},Lima,Peru", "user{i},{i}", "INFO job {i} began, all good"])
def test_rows_are_not_taken_for_headers(skep, line):
    folder = skep.folder / "export"
    folder.mkdir()
    for n in range(3):
        rows = (line.format(i=i) + "\n" for i in range(3 * n, 3 * n + 3))
        (folder / f"{n}{'.csv' if ' ' not in line else '.log'}").write_text("".join(rows))
    assert skep.run("compact", folder, "--json").summary["rows"] == 9


def test_files_that_end_without_their_crlf_get_one(skep):
    folder = skep.folder / "export"
    folder.mkdir()
    for i in (1, 3):
        (folder / f"part-{i}.csv").write_bytes(b"%d,a\r\n%d,b" % (i, i + 1))
    skep.run("compact", folder)
    assert [path.read_bytes() for path in folder.glob("*.csv")] == [b"1,a\r\n2,b\r\n3,a\r\n4,b\r\n"]


def test_a_reader_by_path_finds_the_same_columns_afterwards(skep):
    table = at_location(skep)
    write_foreign(table.path / "c.parquet", [2])
    for i, name in enumerate("ab"):
        pq.write_table(
            pa.table({"id": pa.array([i], pa.int32()), "x": [name]}), table.path / f"{name}.parquet"
        )
    before = pq.read_table(table.path)
    assert table.run("compact").says("another schema").summary["files_removed"] == 2
    assert pq.read_table(table.path) == before


def test_files_whose_rows_would_suffer_are_left(lake):
    folder = lake.path / "p=c"
    write_foreign(folder / "FlumeData.1.tmp", [12])
    ranged = (
        '{"index_columns": [{"kind": "range", "name": "key", "start": 7, "stop": 8, "step": 1}]}'
    )
    for name in "ab":
        rows = pa.table({"id": pa.array([13], pa.int32())}, metadata={"pandas": ranged})
        pq.write_table(rows, folder / f"{name}.parquet")
    with unchanged(folder):
        lake.run("compact", status=5).says("still being written", "pandas index")


def test_a_table_with_a_summary_of_its_files_is_refused(lake):
    (lake.path / "_metadata").write_bytes(b"PAR1")
    with unchanged(lake.path.parent):
        lake.run("compact", status=1).says("_metadata")


def test_a_file_that_is_written_again_meanwhile_makes_that_output_lose(lake):
    running = lake.skep.start("compact", lake.name, fault=Fault.before_commit("stop"))
    running.wait_until_stopped()
    write_foreign(lake.path / "p=a" / "part-00000.parquet", [100])
    running.resume()
    running.wait(3).says("part-00000.parquet")
    assert (len(lake.files()), lake.ids()) == (9, [*range(1, 12), 100])


def test_a_full_disk_changes_nothing(lake):
    lake.append(records([12], "c"))
    with unchanged(lake.path):
        lake.run("compact", "--where", "p=a", status=1, fault=Fault("fsync", "/txn/", errno.ENOSPC))
    assert lake.staged_files() == []


def test_old_rows_do_not_come_back_after_spark_has_overwritten_them(skep, spark):
    table = skep.ids_table()
    for i in range(3):
        table.append(records([i], "a"))
    table.run("compact", status=-9, fault=Fault.while_publishing(table, "kill"))
    spark.attach("overwritten", table.definition, table.path)
    spark.sql("INSERT OVERWRITE overwritten PARTITION (p='a') VALUES (100)")
    assert table.recover().summary["outcome"] == "abandoned"
    assert [row["id"] for row in table.cat()] == [100]


def test_inspect_shows_the_worst_partition_first_and_its_advice_works(lake):
    scatter(lake.path / "p=c", range(12, 22))
    write_foreign(lake.path / "_temporary" / "0" / "part-0.parquet", [99])
    with unchanged(lake.path.parent):
        outcome = lake.run("inspect")
        text = lake.skep.run("inspect", lake.name).stdout
    assert [line["path"] for line in outcome.lines("partition")] == ["p=c", "p=a", "p=b"]
    (report,) = outcome.lines("table")
    assert (report["files"], report["files_after"], report["tiny_row_groups"]) == (22, 3, 22)
    assert (report["histogram"][0]["files"], report["leftovers"]) == (22, 1)
    assert "####" in text and report["commands"][0] in text

    lake.skep.run(*shlex.split(report["commands"][0])[1:])
    (report,) = lake.run("inspect").lines("table")
    assert (report["files"], report["retired_files"]) == (3, 22)


def test_inspect_ranks_the_tables_of_a_database(skep, filled):
    worse = skep.ids_table("worse")
    for i in range(3):
        worse.append(records([i], "a"))
    outcome = skep.run("inspect", "db", "--json")
    assert [line["table"] for line in outcome.lines("table")] == ["db.worse", "db.t"]
    assert outcome.summary["commands"] == ["skep compact db.worse"]
