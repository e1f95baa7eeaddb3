"""skep.spark, on executors that are processes of their own."""

import itertools
import os
import shutil
from pathlib import Path

import pytest
import spark_jobs as jobs
from hive import Hive
from support import jsonl, records, unchanged

from skep import BadInputError, SkepError
from tools.servers.metastore import VERSIONS
from tools.spark import ZONE
from tools.spark_process import SparkError, SparkProcess

IDS = "(id BIGINT) PARTITIONED BY (p STRING) STORED AS PARQUET"
DATABASE_NUMBERS = itertools.count()

pytestmark = pytest.mark.parametrize("metastore", VERSIONS[:1], indirect=True)


def cluster_settings(executors):
    return {
        "spark.master": f"local-cluster[{executors},1,1024]",
        "spark.executor.memory": "512m",
        "spark.executor.extraJavaOptions": f"-XX:TieredStopAtLevel=1 -Duser.timezone={ZONE}",
        "spark.sql.session.timeZone": "America/New_York",
        "spark.executorEnv.PYTHONPATH": f"{os.environ['PYTHONPATH']}:{Path(__file__).parent}",
        "spark.task.maxFailures": "2",
    }


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, metastore):
    folder = tmp_path_factory.mktemp("cluster")
    settings = metastore.spark_settings() | cluster_settings(2)
    with SparkProcess(folder, settings) as process:
        yield process


@pytest.fixture
def hive(skep, metastore, cluster):
    skep.variables["SKEP_METASTORE"] = metastore.uri
    skep.database = f"spark{next(DATABASE_NUMBERS)}"
    skep.run("sql", f"CREATE DATABASE {skep.database} LOCATION '{skep.warehouse}/db.db'")
    return Hive(skep, cluster, None)


@pytest.fixture
def filled(hive):
    table = hive.create(IDS)
    table.append(records(range(6)))
    return table


def count(cluster, table):
    """Through whatever listing Spark has cached."""
    return cluster.sql(f"SELECT count(*) n FROM {table.name}")["n"][0].as_py()


def test_a_failing_query_empties_a_table_under_spark_but_not_under_skep(hive, cluster):
    table = hive.create("(id BIGINT) USING parquet")
    cluster.sql(f"INSERT INTO {table.name} SELECT * FROM range(6)")
    failing = "SELECT if(id < 50000, id, raise_error('half-way')) id FROM range(0, 100000, 1, 4)"
    before = sorted(table.path.glob("part-*"))
    with pytest.raises(SparkError, match="half-way"):
        cluster.call(jobs.write, "overwrite", table.name, failing, {})
    assert (hive.ids(table), sorted(table.path.glob("part-*"))) == (list(range(6)), before)
    assert table.staged_files() == []
    with pytest.raises(SparkError, match="half-way"):
        cluster.sql(f"INSERT OVERWRITE {table.name} {failing}")
    assert not list(table.path.glob("part-*"))


@pytest.mark.parametrize("command", ["append", "overwrite"])
def test_names_and_types_are_checked_before_any_job(hive, cluster, command):
    table = hive.create(
        "(id BIGINT, gmv DOUBLE, s STRUCT<a:INT,b:INT>) PARTITIONED BY (p STRING) STORED AS PARQUET"
    )
    whole = {"id": "1L", "gmv": "2D", "s": "named_struct('a', 3, 'b', 4)", "p": "'x'"}

    def query(**changes):
        columns = (f"{value} {name}" for name, value in (whole | changes).items() if value)
        return f"SELECT {', '.join(columns)}"

    cluster.call(jobs.write, "append", table.name, query(), {})
    for changes, complaint in [
        ({"gmv": None}, 'lacks the column "gmv"'),
        ({"p": None}, 'lacks the partition key "p"'),
        ({"s": "named_struct('a', 3)"}, 'lacks the column "s.b"'),
        ({"gmv": None, "gvm": "2D"}, 'has "gvm", which the table lacks'),
        ({"gmv": "2D gmv, 3D"}, "name the column gmv"),
        ({"gmv": "array(2D)"}, "to column gmv (double)"),
        ({"gmv": "true"}, "to column gmv (double)"),
        ({"id": "date'2026-01-05'"}, "to column id (bigint)"),
        ({"s": "named_struct('a', 3, 'b', map(1, 2))"}, "to column s.b (int)"),
        ({"id": "make_interval(1, 2, 3)"}, "no table can hold a column"),
    ]:
        with unchanged(table.path):
            error, ran = cluster.call(jobs.failure_of, command, table.name, query(**changes), {})
        assert (type(error), ran) == (BadInputError, 0), error
        assert complaint in error.message

    allowed = {"allow_missing_columns": True}
    cluster.call(jobs.write, command, table.name, query(id="5L", gmv=None), allowed)
    cluster.call(jobs.write, "append", table.name, query(id="6L", gmv="NULL"), {})
    kept = [(1, 2.0)] if command == "append" else []
    assert table.query("id, gmv", "ORDER BY id") == [*kept, (5, None), (6, None)]


def test_an_executors_failure_is_a_skep_error_on_the_driver(filled, cluster):
    rows = "SELECT if(id = 7, {}, string(id)) id, 'p0' p FROM range(0, 10, 1, 2)"
    with unchanged(filled.path):
        bad, ran = cluster.call(jobs.failure_of, "overwrite", filled.name, rows.format("'七'"), {})
        failing = rows.format("raise_error('half-way')")
        other, _ = cluster.call(jobs.failure_of, "overwrite", filled.name, failing, {})
    assert (type(bad), ran) == (BadInputError, 1)
    assert bad.message.startswith('cannot write "七" to column id (bigint)')
    assert bad.at.startswith("the data, row ")
    assert (type(other), "half-way" in other.message) == (SkepError, True)
    assert bad.state == other.state != ""


def test_numbers_are_rounded_as_by_insert_into(hive, cluster):
    sources = [f"cast(x AS {kind})" for kind in ("DECIMAL(38,18)", "DOUBLE", "FLOAT")]
    sources.append("cast(cast(x AS DECIMAL(38,18)) * 1000000007 AS BIGINT)")
    targets = ["DECIMAL(30,2)", "DECIMAL(30,0)", "DECIMAL(38,12)", "FLOAT", "DOUBLE"]
    columns = list(itertools.product(targets, sources))
    columns += [("ARRAY<STRUCT<n:DECIMAL(30,1)>>", "array(named_struct('n', double(x)))")]
    declared = ", ".join(f"c{i} {kind}" for i, (kind, _) in enumerate(columns))
    selected = ", ".join(f"{value} c{i}" for i, (_, value) in enumerate(columns))
    edges = "0.005 -0.005 1.005 2.675 -2.5 2.5 0.004999999999 9.995 -0.001 1e-300 0.1 123456789.125"
    texts = f"""SELECT explode(split('{edges}', ' ')) x UNION ALL SELECT NULL
                UNION ALL SELECT string(hash(id) / pow(10, id % 12)) FROM range(500)"""
    rows = f"SELECT {selected} FROM ({texts})"
    ours, sparks = (hive.create(f"({declared}) STORED AS PARQUET", name) for name in "ab")
    cluster.call(jobs.write, "append", ours.name, rows, {})
    cluster.sql(f"INSERT INTO {sparks.name} {rows}")
    differing = f"SELECT * FROM {ours.name} EXCEPT ALL SELECT * FROM {sparks.name}"
    assert (cluster.sql(differing).to_pylist(), count(cluster, ours)) == ([], 513)


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("DECIMAL(4,2)", "99.995"),
        ("DECIMAL(4,2)", "double('NaN')"),
        ("FLOAT", "1e39"),
        ("INT", "1.5"),
    ],
)
def test_rounding_neither_overflows_nor_cuts(hive, cluster, kind, value):
    table = hive.create(f"(n {kind}) STORED AS PARQUET")
    error, _ = cluster.call(jobs.failure_of, "append", table.name, f"SELECT {value} n", {})
    assert (type(error), count(cluster, table)) == (BadInputError, 0)


def test_executors_heed_null_texts_and_each_columns_time_format(hive, cluster):
    table = hive.create(
        "(n INT, s STRING, made TIMESTAMP, due DATE) PARTITIONED BY (p DATE) STORED AS PARQUET"
    )
    rows = """SELECT * FROM VALUES (1, 'a', 1767607200000, 20458, '05/01/2026'),
              (-999, 'NA', -999, -999, 'NA') AS t(n, s, made, due, p)"""
    formats = {"made": "epoch_ms", "due": "epoch_day", "p": "dd/MM/yyyy"}
    options = {"null_text": ["NA", "-999"], "time_format": formats}
    cluster.call(jobs.write, "append", table.name, rows, options)
    read = f"SELECT n, s, unix_millis(made), string(due), string(p) FROM {table.name} ORDER BY n"
    assert [tuple(row.values()) for row in cluster.sql(read).to_pylist()] == [
        (None,) * 5,
        (1, "a", 1767607200000, "2026-01-05", "2026-01-05"),
    ]
    options["time_format"] = formats | {"made": "epoch_us"}
    error, _ = cluster.call(jobs.failure_of, "append", table.name, rows, options)
    assert (type(error), "made=epoch_ms" in error.hint) == (BadInputError, True)


def test_the_sessions_zone_may_be_a_short_id(hive, cluster):
    table = hive.create("(t TIMESTAMP) PARTITIONED BY (p STRING) STORED AS PARQUET")
    cluster.call(jobs.append_in_zone, "PST", table.name, "SELECT timestamp'2026-07-01 12:00:00Z' t")
    assert table.partitions() == ["p=05"]


def test_append_and_overwrite_refresh_sparks_listing(filled, cluster):
    assert count(cluster, filled) == 6
    result = cluster.call(jobs.write, "append", filled.name, (6, 2994, 1000), {})
    assert (result.rows, result.files_added, count(cluster, filled)) == (2994, 3, 3000)
    own_rows = f"SELECT p, -id - 1 id FROM {filled.name} WHERE id IN (0, 3)"
    result = cluster.call(jobs.write, "overwrite", filled.name, own_rows, {})
    assert (result.files_removed, count(cluster, filled)) == (2, 2002)
    assert filled.ids() == [-4, -1, *(i for i in range(3000) if i % 3)]
    cluster.call(jobs.write, "overwrite", filled.name, (0, 1), {"drop_missing": True})
    assert (filled.ids(), count(cluster, filled)) == ([0], 1)


@pytest.mark.parametrize("format_", ["PARQUET", "ORC", "TEXTFILE"])
def test_many_tasks_land_as_the_fewest_files(hive, cluster, format_):
    table = hive.create(f"(id BIGINT, s STRING, ts TIMESTAMP) STORED AS {format_}")
    rows = (
        "SELECT id, md5(string(id)) s, timestamp'2026-01-05 10:00' ts FROM range(0, 200000, 1, 50)"
    )
    options = {"target_size": 2 << 20, "tasks": 7, "codec": "snappy"}
    result = cluster.call(jobs.write, "append", table.name, rows, options)
    assert result.files_added <= -(-result.bytes_added // (2 << 20))
    assert max(path.stat().st_size for path in table.path.glob("part-*")) < 3 << 20
    assert cluster.sql(f"SELECT * FROM {table.name} EXCEPT ALL {rows}").num_rows == 0
    assert count(cluster, table) == 200000


def test_a_large_cluster_shuffles_by_the_keys(filled, cluster):
    result = cluster.call(jobs.append_rebalanced, filled.name)
    assert (result.files_added, result.unknown_fields) == (3, {"a.b": 94})
    assert filled.ids() == list(range(100))


def test_a_relocating_overwrite(hive, filled, cluster):
    filled.run("config", "publish=relocate")
    cluster.call(jobs.write, "overwrite", filled.name, (9, 6), {})
    hive.expect(filled, range(9, 15))
    with pytest.raises(SparkError, match="has the replaced file"):
        cluster.call(
            jobs.overwrite_from_old_listing,
            filled.name,
            hive.partitions(filled)[("p0",)]["location"],
            "overwrite",
        )


def test_an_overwrite_from_an_old_listing_of_the_table_is_refused(filled, cluster):
    with pytest.raises(SparkError, match="a listing of the table that lacks"):
        cluster.call(jobs.overwrite_from_old_listing, filled.name, str(filled.path), "append")
    assert filled.ids() == list(range(7))


@pytest.mark.parametrize("by_name", [True, False])
def test_an_overwrite_from_a_cache_keeps_rows_that_came_since(by_name, skep, filled, cluster):
    source = filled.name if by_name else f"parquet.`{filled.path}`"
    append = ["append", filled.path, skep.input_file(records([6]))]
    with pytest.raises(SparkError, match="a listing of the table that lacks"):
        cluster.call(jobs.overwrite_from_cache, filled.name, source, append)
    cluster.sql(f"REFRESH TABLE {filled.name}")
    cluster.call(jobs.overwrite_from_cache, filled.name, source, None)
    assert filled.ids() == [1, 2, 4, 5, 100, 103, 106]


def test_compact(filled, cluster):
    for start in (6, 12):
        filled.append(records(range(start, start + 6)))
    (filled.path / "p=p0" / "broken.parquet").write_bytes(b"PAR1")
    result = cluster.call(jobs.compact, filled.name, {"where": "p < p2"})
    assert (result.files_removed, result.files_added, result.commits) == (6, 2, 1)
    assert [Path(file.path).name for file in result.left] == ["broken.parquet"]
    (filled.path / "p=p0" / "broken.parquet").unlink()
    assert count(cluster, filled) == 18
    cluster.call(jobs.compact, filled.name, {})
    assert (count(cluster, filled), len(filled.files()), filled.ids()) == (18, 3, list(range(18)))


def test_compact_a_database(hive, cluster):
    tables = [hive.create(IDS, name) for name in ("a", "b", "excluded")]
    for table, start in itertools.product(tables, (0, 6)):
        table.append(records(range(start, start + 6)))
    options = {"database": hive.skep.database, "exclude": "ex*"}
    results = cluster.call(jobs.compact, None, options)
    assert sorted((each.table, each.files_removed, each.files_added) for each in results) == [
        (table.name, 6, 3) for table in tables[:2]
    ]
    assert [len(table.files()) for table in tables] == [3, 3, 6]
    assert cluster.call(jobs.compact, None, options) == []
    hive.expect(tables[0], range(12))


def test_a_stream_lands_once_however_it_restarts(skep, filled, cluster):
    source, checkpoint = skep.folder / "source", skep.folder / "checkpoint"
    source.mkdir()

    def send(ids, checkpoint, *options):
        (source / f"{ids[0]}.json").write_text(jsonl(records(ids)))
        cluster.call(jobs.run_stream, source, checkpoint, filled.name, *options)

    with pytest.raises(SparkError, match="died before the checkpoint"):
        send([6, 7], checkpoint, [""], True)
    shutil.copytree(checkpoint, skep.folder / "old")
    assert count(cluster, filled) == 8
    send([8, 7], checkpoint)
    assert (filled.ids(), count(cluster, filled)) == (list(range(9)), 9)
    with pytest.raises(SparkError, match="has sent batch 0, but the table has its batch 1"):
        send([9], skep.folder / "old")

    shutil.rmtree(source)
    source.mkdir()
    send([9, 10], skep.folder / "new")
    assert filled.ids() == list(range(11))
    with pytest.raises(SparkError, match="a name of its own"):
        send([11], skep.folder / "new", ["", ""])


def test_a_new_table_on_remote_storage(remote, cluster):
    table = remote.at("new")
    cluster.call(jobs.append_with, remote.skep.variables, table.name, (0, 3000))
    assert (table.ids(), len(table.files())) == (list(range(3000)), 3)
    assert table.staged_files() == []


@pytest.mark.parametrize("step", ["stage", "merge"])
def test_a_killed_executor_doubles_nothing(skep, filled, cluster, step):
    result = cluster.call(jobs.overwrite_with_kill, filled.name, step, skep.folder / "killed")
    assert (skep.folder / "killed").exists()
    assert (filled.ids(), result.files_added) == (list(range(100, 3100)), 3)
    assert filled.staged_files() == []


def test_a_killed_driver_changes_nothing(skep, filled, cluster, metastore):
    settings = metastore.spark_settings() | cluster_settings(1)
    with (
        unchanged(filled.path),
        SparkProcess(skep.folder / "doomed", settings) as doomed,
        pytest.raises(EOFError),
    ):
        doomed.call(jobs.overwrite_with_kill, filled.name, "stage", skep.folder / "killed", True)
    assert filled.staged_files() != []
    cluster.call(jobs.write, "overwrite", filled.name, (100, 3000), {})
    assert (filled.ids(), filled.staged_files()) == (list(range(100, 3100)), [])
