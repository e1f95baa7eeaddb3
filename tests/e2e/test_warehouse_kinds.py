"""One command mends a database that Spark and Hive made, with every kind of table in it."""

from contextlib import ExitStack
from dataclasses import dataclass
from itertools import product

import pytest
from support import LONG, Skep, json_lines, unchanged

from tools.hive_engine import HiveEngine
from tools.servers.metastore import VERSIONS
from tools.servers.trino import Trino

# Hive 2.3's engine cannot speak to a later one.
pytestmark = pytest.mark.parametrize("metastore", VERSIONS[:1], indirect=True)

INSERTS, ROWS, BUCKETS = 3, 120, 4
COLUMNS = "(id INT, s STRING, price DOUBLE)"
VALUES = """id, if(id % 7 = 0, NULL, concat('é, "', id, '"')), id / 4"""
JSON_SERDE = "ROW FORMAT SERDE 'org.apache.hive.hcatalog.data.JsonSerDe'"
CSV_SERDE = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'"
NTZ = "(id INT, at TIMESTAMP_NTZ)", "id, timestamp_ntz'1500-03-01 02:30:00' + make_interval(id)"


def clustered(order=""):
    return f"CLUSTERED BY (id) {order and f'SORTED BY ({order})'} INTO {BUCKETS} BUCKETS"


@dataclass(frozen=True)
class Kind:
    writer: str
    clauses: str
    columns: str = COLUMNS
    values: str = VALUES
    skep_reads: bool = True

    @property
    def is_hives(self):
        return "USING" not in self.clauses

    @property
    def files_after(self):
        return BUCKETS if "CLUSTERED" in self.clauses else 1


KINDS = {
    "h_json": Kind("hive", JSON_SERDE),
    "h_csv": Kind("hive", CSV_SERDE),
    "h_avro": Kind("hive", "STORED AS AVRO"),
    "h_sequence": Kind("hive", "STORED AS SEQUENCEFILE", skep_reads=False),
    "h_buckets": Kind("hive", f"{clustered()} STORED AS ORC"),
    "h_sorted": Kind("hive", f"{clustered('id')} STORED AS ORC"),
    "h_sorted_text": Kind("hive", f"{clustered('id')} STORED AS TEXTFILE"),
    "h_sorted_down": Kind("hive", f"{clustered('s DESC, id')} STORED AS PARQUET"),
    "s_json_serde": Kind("spark", JSON_SERDE),
    "s_avro": Kind("spark", "STORED AS AVRO"),
    "s_sequence": Kind("spark", "STORED AS SEQUENCEFILE", skep_reads=False),
    "s_hive_buckets": Kind("spark", f"STORED AS PARQUET {clustered()}"),
    "s_json": Kind("spark", "USING json"),
    "s_csv": Kind("spark", "USING csv OPTIONS (compression 'gzip')"),
    "s_headers": Kind("spark", "USING csv OPTIONS (header 'true', sep ';')"),
    "s_ntz": Kind("spark", "USING parquet", *NTZ),
    "s_ntz_orc": Kind("spark", "USING orc", *NTZ),
    "s_other_types": Kind(
        "spark",
        "USING parquet",
        "(id INT, v VARIANT, span INTERVAL DAY)",
        "id, parse_json(string(id)), cast(id AS INTERVAL DAY)",
        skep_reads=False,
    ),
    "s_buckets": Kind("spark", f"USING parquet {clustered()}"),
    "s_sorted": Kind("spark", f"USING orc {clustered('id')}"),
}
BUCKETED = [name for name, kind in KINDS.items() if kind.files_after > 1]


class Site:
    """The database `kinds`, its readers, and what each of them read before skep came."""

    def __init__(self, skep, spark, hive, trino):
        self.skep, self.spark, self.hive, self.trino = skep, spark, hive, trino
        self.folder = skep.warehouse / "kinds.db"

    def fill(self):
        self.spark.sql(f"CREATE DATABASE kinds LOCATION '{self.folder}'")
        self.spark.sql("CREATE VIEW kinds.a_view AS SELECT 1 AS one")
        # Out of order, so that only a sort puts them in order.
        ids = f"SELECT int(id * 37 % {ROWS}) AS id FROM range(0, {ROWS}, 1, 1)"
        self.spark.sql(f"CREATE TABLE kinds.ids STORED AS TEXTFILE AS {ids}")
        for name, kind in KINDS.items():
            run = getattr(self, kind.writer).sql
            run(f"CREATE TABLE kinds.{name} {kind.columns} {kind.clauses}")
            for turn in range(INSERTS):
                rows = f"SELECT {kind.values} FROM kinds.ids WHERE id % {INSERTS} = {turn}"
                run(f"INSERT INTO kinds.{name} {rows}")

    def files(self, name):
        return sorted((self.folder / name).glob("[!._]*"))

    def by_spark(self, name, rest=""):
        self.spark.sql(f"REFRESH TABLE kinds.{name}")
        found = self.spark.sql(f"SELECT string(struct(*)) AS r FROM kinds.{name} {rest}")
        return sorted(found["r"].to_pylist())

    def read(self, name):
        seen = {"spark": self.by_spark(name)}
        if KINDS[name].is_hives:
            seen["hive"] = sorted(self.hive.sql(f"SELECT * FROM kinds.{name}"))
            if self.trino:
                seen["trino"] = sorted(self.trino.sql(f"SELECT * FROM kinds.{name}"), key=repr)
        return seen


@pytest.fixture(scope="module")
def site(metastore, metastore_spark, fault_shim, tmp_path_factory):
    skep = Skep(tmp_path_factory.mktemp("kinds").resolve(), fault_shim)
    skep.variables["SKEP_METASTORE"] = metastore.uri
    with ExitStack() as stack:
        hive = stack.enter_context(HiveEngine(skep.folder / "hive", metastore.uri))
        trino = stack.enter_context(Trino(skep.folder / "trino", metastore.uri)) if LONG else None
        site = Site(skep, metastore_spark, hive, trino)
        site.fill()
        site.before = {name: site.read(name) for name in KINDS}
        site.counts = {name: len(site.files(name)) for name in KINDS}
        site.outcome = skep.run("compact", "kinds", "--min-age", "0s", "--verify", "--json")
        yield site


@pytest.mark.parametrize("name", KINDS)
def test_every_reader_gets_the_rows_that_it_got_before(name, site):
    assert site.counts[name] >= INSERTS * KINDS[name].files_after
    assert len(site.files(name)) == KINDS[name].files_after
    assert {len(rows) for rows in site.before[name].values()} == {ROWS}
    assert site.read(name) == site.before[name]


def test_the_report_counts_them_and_a_second_run_has_nothing_to_do(site):
    assert site.outcome.summary["tables_merged"] == len(KINDS)
    with unchanged(site.folder):
        again = site.skep.run("compact", "kinds", "--min-age", "0s", "--json")
    assert again.summary["tables_merged"] == 0


@pytest.mark.parametrize("name", [name for name, kind in KINDS.items() if kind.skep_reads])
def test_skep_reads_what_spark_reads(name, site):
    columns = "id, string(at) AS at" if "ntz" in name else "*"
    query = f"SELECT {columns} FROM kinds.{name} ORDER BY int(id)"
    site.spark.sql(f"REFRESH TABLE kinds.{name}")
    expected = site.spark.sql(query).to_pylist()
    assert [row["values"] for row in site.skep.run("sql", query, "--json").lines("row")] == expected
    printed = json_lines(site.skep.run("cat", f"kinds.{name}").stdout)
    if "ntz" in name:
        expected = [row | {"at": row["at"].replace(" ", "T")} for row in expected]
    assert sorted(printed, key=lambda row: int(row["id"])) == expected


def test_what_skep_cannot_read_or_write_is_refused_by_name(site):
    with unchanged(site.folder):
        site.skep.run("cat", "kinds.h_sequence", status=1).says("SequenceFile")
        site.skep.run("cat", "kinds.s_other_types", status=1).says("variant")
        for name in BUCKETED:
            site.skep.run("append", f"kinds.{name}", "-", stdin='{"id": 1}', status=1).says(
                "bucket"
            )
            site.skep.run("sql", f"TRUNCATE TABLE kinds.{name}", status=1).says("bucket")
        for name in ("h_json", "h_csv", "h_avro", "s_json", "s_headers"):
            site.skep.run("append", f"kinds.{name}", "-", stdin='{"id": 1}', status=1)


def test_spark_prunes_and_joins_by_bucket(site):
    settings = {
        "spark.sql.autoBroadcastJoinThreshold": "-1",
        "spark.sql.sources.bucketing.autoBucketedScan.enabled": "false",
        "spark.sql.legacy.bucketedTableScan.outputOrdering": "true",
    }
    join = "SELECT a.id FROM kinds.s_sorted a JOIN kinds.s_buckets b ON a.id = b.id"
    try:
        for key, value in settings.items():
            site.spark.sql(f"SET {key}={value}")
        for name, i in product(("s_buckets", "s_sorted"), range(6)):
            assert len(site.by_spark(name, f"WHERE id = {i}")) == 1
        (plan,) = site.spark.sql("EXPLAIN SELECT * FROM kinds.s_sorted WHERE id = 1")["plan"]
        assert f"SelectedBucketsCount: 1 out of {BUCKETS}" in str(plan)
        (plan,) = site.spark.sql(f"EXPLAIN {join}")["plan"]
        assert "Exchange" not in str(plan) and str(plan).count("Sort [") == 1, plan
        assert sorted(site.spark.sql(join)["id"].to_pylist()) == list(range(ROWS))
    finally:
        for key in settings:
            site.spark.sql(f"RESET {key}")


def test_hive_samples_and_joins_by_bucket(site):
    for name, bucket in product((name for name in BUCKETED if KINDS[name].is_hives), (0, 3)):
        sample = f"TABLESAMPLE (BUCKET {bucket + 1} OUT OF {BUCKETS} ON id)"
        found = site.hive.sql(f"SELECT id FROM kinds.{name} {sample}")
        assert sorted(int(i) for (i,) in found) == list(range(bucket, ROWS, BUCKETS))
    for setting in [
        "hive.cbo.enable=false",
        "hive.ignore.mapjoin.hint=false",
        "hive.optimize.bucketmapjoin=true",
        "hive.optimize.bucketmapjoin.sortedmerge=true",
        "hive.enforce.bucketmapjoin=true",
        "hive.input.format=org.apache.hadoop.hive.ql.io.BucketizedHiveInputFormat",
    ]:
        site.hive.sql(f"SET {setting}")
    for other, operator in [
        ("h_sorted_text", "Sorted Merge Bucket Map Join"),
        ("h_buckets", "BucketMapJoin: true"),
    ]:
        tables = f"kinds.h_sorted a JOIN kinds.{other} b ON a.id = b.id"
        join = f"SELECT /*+ MAPJOIN(b) */ a.id FROM {tables}"
        assert operator in str(site.hive.sql(f"EXPLAIN EXTENDED {join}"))
        assert sorted(int(i) for (i,) in site.hive.sql(join)) == list(range(ROWS))


def test_a_descending_order_is_hives_own(site):
    stored = site.hive.sql("SELECT s, id FROM kinds.h_sorted_down TABLESAMPLE (BUCKET 1 OUT OF 4)")
    query = "SELECT s, id FROM kinds.h_sorted_down WHERE id % 4 = 0 ORDER BY s DESC, id"
    assert stored == site.hive.sql(query)


if LONG:

    def test_trino_prunes_and_joins_by_bucket(site):
        for name in (name for name in BUCKETED if KINDS[name].is_hives):
            found = site.trino.sql(f'SELECT id, "$bucket" FROM kinds.{name} ORDER BY id')
            assert found == [[i, i % BUCKETS] for i in range(ROWS)]
            assert site.trino.sql(f"SELECT id FROM kinds.{name} WHERE id = 7") == [[7]]
            join = f"kinds.h_sorted a JOIN kinds.{name} b ON a.id = b.id"
            assert site.trino.sql(f"SELECT count(*) FROM {join}") == [[ROWS]]


@pytest.mark.parametrize("name", ["h_buckets", "s_buckets", "s_headers", "h_avro"])
def test_an_undo_keeps_the_rows_and_their_buckets(name, site):
    (merge,) = site.skep.run("history", f"kinds.{name}", "--json").lines("commit")[:1]
    site.skep.run("undo", f"kinds.{name}", merge["commit"])
    assert len(site.files(name)) == site.counts[name]
    assert site.read(name) == site.before[name]
    if name in BUCKETED:
        assert all(len(site.by_spark(name, f"WHERE id = {i}")) == 1 for i in range(6))
    if name == "h_buckets":
        assert sorted(int(path.name[:6]) for path in site.files(name)) == sorted(
            INSERTS * list(range(BUCKETS))
        )
    site.skep.run("compact", f"kinds.{name}")
