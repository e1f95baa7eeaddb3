"""publish=relocate: readers by name see all old or all new."""

import threading
from pathlib import Path

import pytest
from hive import READERS
from support import Fault, records, scaled, unchanged
from test_metastore import PARTITIONED


def relocating(hive, definition=PARTITIONED, **options):
    table = hive.create(definition, **options)
    table.run("config", "publish=relocate")
    return table


@pytest.mark.parametrize("definition", [PARTITIONED, "(id BIGINT, p STRING) STORED AS PARQUET"])
def test_a_spark_reader_never_fails_or_miscounts(definition, hive):
    table = relocating(hive, definition)
    rows = 6000

    def overwrite(generation):
        ids = range(generation * rows, (generation + 1) * rows)
        assert table.overwrite(records(ids), "--target-size", "4KiB").summary["files_added"] > 3

    overwrite(0)
    done, answers = threading.Event(), []

    def count():
        query = f"SELECT count(*) n, count(DISTINCT id DIV {rows}) versions FROM {table.name}"
        while not done.is_set():
            try:
                answers.append(hive.spark.sql(query, READERS[len(answers) % 2]).to_pylist())
            except Exception as error:
                answers.append(error)

    reader = threading.Thread(target=count)
    reader.start()
    try:
        for generation in range(1, scaled(5, 50) + 1):
            overwrite(generation)
            assert table.run("compact").summary["commits"] > 0
    finally:
        done.set()
        reader.join()
    assert len(answers) > 1
    assert answers == [[{"n": rows, "versions": 1}]] * len(answers)


def test_files_that_stay_move_along_and_can_still_be_undone(hive):
    table = relocating(hive)
    commits = [table.append(records([i], "a")).summary["commit"] for i in range(4)]
    summary = table.run("compact", "--files", 3).summary
    assert (summary["files_removed"], summary["files_added"]) == (2, 1)
    table.run("undo", summary["commit"])
    table.run("undo", commits[3])
    table.run("undo", commits[0])
    table.run("vacuum", "--retain", "0")
    hive.expect(table, [1, 2])
    (live,) = [Path(each["location"]) for each in hive.partitions(table).values()]
    assert sorted(table.path.parent.rglob("part-*")) == sorted(live.iterdir())
    assert list(live.parent.parent.iterdir()) == [live.parent]


def test_vacuum_keeps_an_old_location_that_the_metastore_names(hive):
    table = relocating(hive, external=True)
    table.append(records([0]))
    table.overwrite(records([3]))
    hive.spark.sql(f"ALTER TABLE {table.name} ADD PARTITION (p='old') LOCATION '{table.path}/p=p0'")
    table.run("vacuum", "--retain", "0").says("names it")
    hive.expect(table, [0, 3])


def test_replaced_rows_do_not_come_back_with_their_partition(hive, skep):
    table = relocating(hive)
    table.append(records([0, 1]))
    table.overwrite(records([3]), "--drop-missing")
    skep.run("sql", f"MSCK REPAIR TABLE {table.name}")
    hive.spark.sql(f"INSERT INTO {table.name} VALUES (4, 'p1')")
    hive.expect(table, [3, 4])
    hive.spark.sql(f"ALTER TABLE {table.name} DROP PARTITION (p='p0')")
    skep.run("sql", f"MSCK REPAIR TABLE {table.name}")
    table.append(records([6]))
    hive.expect(table, [4, 6])


def test_a_renamed_table_keeps_its_relocated_rows(hive):
    table = relocating(hive)
    table.append(records([0]))
    commit = table.overwrite(records([3])).summary["commit"]
    renamed = table.sibling("t2")
    hive.spark.sql(f"ALTER TABLE {table.name} RENAME TO {renamed.name}")
    hive.expect(renamed, [3])
    renamed.run("undo", commit)
    assert hive.ids(renamed) == [0]
    renamed.overwrite(records([6]))
    renamed.run("vacuum", "--retain", "0")
    assert hive.ids(renamed) == [6]
    assert len(list(table.path.parent.rglob("part-*"))) == 1


def test_msck_finds_relocated_rows_after_the_table_was_created_again(hive, skep):
    table = relocating(hive, external=True)
    table.append(records([0, 1]))
    table.overwrite(records([3]))
    hive.spark.sql(f"DROP TABLE {table.name}")
    hive.create(PARTITIONED, external=True)
    skep.run("sql", f"MSCK REPAIR TABLE {table.name}")
    hive.expect(table, [1, 3])


def test_a_table_that_shares_its_location_does_not_relocate(hive):
    table = relocating(hive, external=True)
    table.append(records([0]))
    twin = table.sibling("twin")
    hive.spark.sql(f"CREATE TABLE {twin.name} {PARTITIONED} LOCATION '{table.path}'")
    with unchanged(table.path):
        twin.overwrite(records([3]), status=1).says("would not follow")


def test_recover_mends_a_location_that_a_late_call_has_put_back(hive):
    table = relocating(hive)
    table.overwrite(records([0]))
    former = hive.partitions(table)["p0",]["location"]
    table.overwrite(records([3]))
    hive.spark.sql(f"ALTER TABLE {table.name} PARTITION (p='p0') SET LOCATION '{former}'")
    table.recover().says("follows the log")
    hive.expect(table, [3])


def test_a_compaction_that_crashed_strands_no_row_of_sparks(hive):
    table = relocating(hive)
    for i in range(2):
        table.append(records([i], "a"))
    table.run("compact", status=-9, fault=Fault("renameat2", "+skep-data/", "kill"))
    hive.spark.sql(f"INSERT INTO {table.name} VALUES (2, 'a')")
    assert table.recover().summary["outcome"] == "abandoned"
    hive.expect(table, range(3))


def test_a_path_follows_the_metastore_or_is_refused(hive, skep):
    table = relocating(hive, external=True)
    table.append(records([0]))
    table.overwrite(records([3]))
    assert '"id":3' in skep.run("cat", table.path).stdout
    skep.run("cat", hive.partitions(table)["p0",]["location"], status=1).says("inside the table")
    hive.spark.sql(f"DROP TABLE {table.name}")
    with unchanged(skep.warehouse):
        skep.run("compact", table.path, status=1).says("only its metastore knows")


def test_relocating_needs_a_metastore(table):
    table.run("config", "publish=relocate", status=1).says("metastore")
