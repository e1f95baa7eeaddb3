"""--query makes the rows that Spark's batch run of the same query gives, each once."""

import itertools
import json
import time
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import records, scaled, unchanged

from skep import append

INPUT = (
    "id BIGINT, kind STRING, payload STRUCT<country: STRING, tags: MAP<STRING, STRING>,"
    " items: ARRAY<STRUCT<sku: STRING, price: DECIMAL(9,2), count: INT>>>"
)
ORDERS = (
    "(id BIGINT, place INT, sku STRING, total DECIMAL(20,2), tags MAP<STRING, STRING>,"
    " heavy BOOLEAN, ratio DOUBLE) PARTITIONED BY (country STRING)"
)
QUERY = """
    SELECT id, place, upper(item.sku) AS sku, item.price * item.count AS total, payload.tags,
           item.count > 2 AS heavy, item.count / 4 AS ratio, payload.country
    FROM input LATERAL VIEW posexplode(payload.items) lines AS place, item
    WHERE kind <> 'test' AND id % 7 <> 0"""
SHAPING = ["--input-columns", INPUT, "--query", QUERY]
IDS = ["--input-columns", "id BIGINT, p STRING"]


def orders(count, rng):
    def item():
        price = rng.choice([None, rng.randrange(10_000) / 100])
        return {"sku": f"é{rng.random()}", "price": price, "count": rng.choice([None, 1, 2, 5])}

    for number in range(count):
        payload = {
            "country": rng.choice(["DE", "CN", "BR"]),
            "tags": rng.choice([None, {}, {"n": str(number), "a": None}]),
            "items": rng.choice([None, *([item() for _ in range(n)] for n in range(4))]),
        }
        kind = rng.choice(["test", None, *["order"] * 8])
        yield json.dumps({"id": number, "kind": kind, "payload": payload})


def assert_rows_are_sparks(table, spark, source):
    spark.session.read.schema(INPUT).json(str(source)).createOrReplaceTempView("input")
    names = "id, place, sku, total, to_json(tags) AS tags, heavy, ratio, country"
    stored = f"SELECT {names} FROM parquet.`{table.path}` ORDER BY id, place"
    expected = spark.sql(f"SELECT {names} FROM ({QUERY}) ORDER BY id, place").to_pylist()
    assert len(expected) > 100
    assert spark.sql(stored).to_pylist() == expected
    # A filter goes by the files' statistics.
    cheap = sum(row["ratio"] == 0.25 and row["sku"] > "É0.5" for row in expected)
    assert table.query("count(*)", "WHERE ratio = 0.25 AND sku > 'É0.5'") == [(cheap,)]
    return expected


def test_a_load_gives_sparks_rows(skep, spark, rng):
    table, source = skep.create(ORDERS), skep.input_file(orders(20_000, rng))
    summary = table.run("append", source, *SHAPING).summary
    expected = assert_rows_are_sparks(table, spark, source)
    assert summary["filtered_records"] == 20_000 - len({row["id"] for row in expected})
    (skep.folder / "orders.sql").write_text(f"\ufeff-- Orders\r\n{QUERY};\r\n")
    table.run("overwrite", source, "--input-columns", INPUT, "--query-file", "orders.sql")
    assert_rows_are_sparks(table, spark, source)


def test_two_workers_that_are_killed_again_and_again_leave_sparks_rows(skep, new_topic, spark, rng):
    kills = scaled(6, 200)
    table, topic = skep.create(ORDERS), new_topic(4)
    lines = list(orders(kills * 200, rng))
    pieces = itertools.batched(lines, 50)

    def start():
        return table.start_ingest(topic, *SHAPING, interval="20ms")

    def commits():
        return sum(len(worker.commits) for worker in workers)

    workers = [start(), start()]
    for kill in range(kills):
        before = commits()
        for _ in range(3):
            topic.produce(next(pieces))
        # Most kills hit workers in full flow; the rest hit a start, or a rebalance.
        if kill % 4 != 3:
            workers[0].wait_until(lambda seen=before: commits() > seen, "a worker committed")
        topic.produce(next(pieces))
        time.sleep(rng.uniform(0, 0.1))
        workers.pop(rng.randrange(2)).kill()
        workers.append(start())
    for worker in workers:
        worker.kill()
    table.ingest(topic).says("going on with", "--query")

    expected = assert_rows_are_sparks(table, spark, skep.input_file(lines))
    assert sum(table.positions().values()) == len(lines)
    history = [commit for commit in table.history() if commit["consumed"]]
    assert all(commit["empty_offsets"] == 0 for commit in history)
    assert sum(commit["rows"] for commit in history) == len(expected)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT max(id) AS id, p FROM input GROUP BY p",
        "SELECT DISTINCT id, p FROM input",
        "SELECT row_number() OVER (ORDER BY id) AS id, p FROM input",
        "SELECT id, p FROM input QUALIFY row_number() OVER (PARTITION BY id ORDER BY p) = 1",
        "SELECT id, p FROM input LIMIT 5",
        "SELECT * FROM (SELECT id, p FROM input ORDER BY id)",
        "SELECT a.id, b.p FROM input a JOIN input b USING (id)",
        "WITH a AS (FROM input SELECT *) SELECT * FROM a JOIN a b USING (id, p)",
        "SELECT id, p FROM input UNION ALL SELECT 1, 'a'",
        "SELECT id, p FROM t EXCEPT SELECT id, p FROM input",
        "SELECT t.* FROM t LEFT JOIN input USING (id)",
        "SELECT t.* FROM input RIGHT JOIN t USING (id)",
        "SELECT t.* FROM input FULL JOIN t USING (id)",
        "SELECT * FROM t LEFT SEMI JOIN input USING (id)",
        "SELECT * FROM t LEFT ANTI JOIN input USING (id)",
        "SELECT * FROM t WHERE id IN (SELECT id FROM input)",
        "SELECT id, p FROM input WHERE id = (SELECT max(id) FROM input)",
        "SELECT id, p FROM t",
        "SELECT id, load AS p FROM input CROSS JOIN (SELECT uuid() AS load)",
    ],
)
def test_a_query_that_depends_on_the_cuts_is_refused(filled, query):
    with unchanged(filled.path):
        for write in (filled.append, filled.overwrite):
            write(records([9]), *IDS, "--query", query, status=1).says("skep sql")


def test_ingest_refuses_it_before_it_reads(table, topic):
    query = "SELECT DISTINCT id, p FROM input"
    table.ingest(topic, *IDS, "--query", query, status=1).says("DISTINCT", "skep sql")
    query = "SELECT * FROM input LEFT ANTI JOIN t USING (id)"
    table.ingest(topic, *IDS, "--query", query, status=1).says("itself", "skep sql")


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("WITH a AS (SELECT id + 1 AS id, p FROM input) SELECT * FROM a WHERE id > 5", [6, 7, 8]),
        ("SELECT * FROM input LEFT ANTI JOIN t USING (id)", [6, 7]),
        ("SELECT * FROM input WHERE id NOT IN (SELECT DISTINCT id FROM db.t)", [6, 7]),
        ("SELECT * FROM input WHERE id > (SELECT max(id) FROM t)", [6, 7]),
        ("SELECT * FROM input i WHERE EXISTS (SELECT 1 FROM t WHERE t.id = i.id)", [4, 5]),
        ("SELECT t.id, input.p FROM t RIGHT JOIN input ON t.id = input.id", [4, 5, None, None]),
        (
            "SELECT n AS id, p FROM (SELECT p, count(*) n FROM t GROUP BY p) JOIN input USING (p)",
            [2] * 4,
        ),
        ("SELECT explode(array(id, -id)) AS id, p FROM input WHERE id = 4", [-4, 4]),
    ],
)
def test_the_other_side_of_a_join_may_be_any_query(filled, skep, query, ids):
    target = skep.ids_table("target")
    target.append(records(range(4, 8)), *IDS, "--query", query)
    assert target.ids() == ids


@pytest.mark.parametrize(
    ("query", "complaint"),
    [
        ("SELECT id AS idd, p FROM input", 'did you mean "id"'),
        ("SELECT id + 1, p FROM input", "with AS"),
        ("SELECT *, id + 1 AS id FROM input", "twice"),
        ("SELECT id FROM input", "decides the partition"),
        ("SELECT array(id) AS id, p FROM input", "cast it"),
        ("DROP TABLE t", "expected a query"),
    ],
)
def test_a_result_that_does_not_fit_the_table_is_refused(table, query, complaint):
    table.append(records([1]), *IDS, "--query", query, status=2).says(complaint)


def test_an_overwrite_needs_every_input_column(skep):
    table = skep.create("(id BIGINT, name STRING)")
    table.append(['{"id": 1, "name": "old"}'])
    flags = ["--input-columns", "id BIGINT, nmae STRING"]
    flags += ["--query", "SELECT id, nmae AS name FROM input"]
    table.overwrite(['{"id": 1, "name": "new"}'], *flags, status=1).says('a field for "nmae"')
    assert table.query("*") == [(1, "old")]


def test_an_overwrite_needs_every_column_and_a_row(skep):
    table = skep.create("(id BIGINT, name STRING)")
    flags = [*IDS, "--query", "SELECT id FROM input"]
    table.append(records([1]), *flags)
    table.overwrite(records([2]), *flags, status=1).says("--allow-missing-columns")
    nothing = "SELECT id, p AS name FROM input WHERE false"
    table.overwrite(records([2]), *IDS, "--query", nothing, status=1).says("--allow-empty")
    assert table.query("*") == [(1, None)]


def test_input_has_the_files_own_columns_or_else_the_raw_value(skep, table):
    pq.write_table(pa.table({"n": [1], "geo": [{"land": "a"}]}), skep.folder / "typed.parquet")
    table.run("append", "typed.parquet", "--query", "SELECT n AS id, geo.land AS p FROM input")
    (folder := skep.folder / "in" / "land=b").mkdir(parents=True)
    (folder / "text.csv").write_text("N,Zip\n2,007\n")
    table.run("append", "in", "--query", "SELECT n AS id, land || zip AS p FROM input")
    raw = "SELECT get_json_object(value, '$.a[1]') AS id, 'c' AS p FROM input"
    assert table.append(['{"a": [0, 3]}'], "--query", raw).summary["unknown_fields"] == {}
    assert table.query("*", "ORDER BY id") == [(1, "a"), (2, "b007"), (3, "c")]
    table.append(records([4]), "--query", "SELECT id, p FROM input", status=1).says(
        "--input-columns"
    )
    skep.run("append", "./new", "typed.parquet", "--query", "SELECT n * 2 AS Twice FROM input")
    assert skep.run("cat", "./new").stdout == '{"twice":2}\n'


def test_time_formats_and_zones_reach_the_input_and_the_keys(skep):
    table = skep.create("(id BIGINT, day DATE) PARTITIONED BY (dt DATE)")
    flags = [
        *("--input-columns", "id BIGINT, at TIMESTAMP", "--time-format", "at=epoch_s"),
        *("--query", "SELECT id, to_date(at) AS day, at + INTERVAL 1 DAY AS due FROM input"),
        *("--derive", "dt={due:yyyy-MM-dd}"),
    ]
    skep.variables["TZ"] = "Asia/Shanghai"
    line = '{"id": 1, "at": 1709330400}'
    table.append([line], *flags, status=None).says("time zone")
    table.append([line], *flags, "--timezone", "Asia/Shanghai")
    assert table.query("day::VARCHAR, dt::VARCHAR") == [("2024-03-02", "2024-03-03")]


def test_a_stream_has_what_kafka_says_of_each_record(skep, topic):
    table = skep.create("(id STRING, kafka_offset BIGINT, about STRING, at TIMESTAMP)")
    at = datetime.now(UTC).replace(microsecond=0)
    topic.produce(["a b"], key=b"k", at=at, headers=[("trace", b"t1"), ("empty", None)])
    topic.produce(["c"], at=at)
    query = """SELECT word AS id, kafka_offset, kafka_timestamp AS at,
                      concat_ws(' ', CAST(kafka_key AS STRING), kafka_topic, kafka_partition,
                                CAST(map_from_entries(kafka_headers)['trace'] AS STRING)) AS about
               FROM input LATERAL VIEW explode(split(value, ' ')) words AS word"""
    table.ingest(topic, "--query", query)
    about, when = f"k {topic.name} 0 t1", at.replace(tzinfo=None)
    assert table.query("*", "ORDER BY id") == [
        ("a", 0, about, when),
        ("b", 0, about, when),
        ("c", 1, f"{topic.name} 0", when),
    ]


def test_a_record_on_which_the_query_fails_is_bad_with_all_its_rows(table, topic):
    values = [json.dumps({"ids": [str(i)]}) for i in range(5000)]
    values[3210] = '{"ids": ["7000", "oops"]}'
    values[4000] = '{"ids": []}'
    topic.produce([*values, None, '{"ids": ["8000", "8001"]}'])
    query = "SELECT CAST(n AS INT) AS id, 'a' AS p FROM input LATERAL VIEW explode(ids) t AS n"
    flags = ["--input-columns", "ids ARRAY<STRING>", "--query", query]
    table.ingest(topic, *flags, status=1).says("offset 3210", "oops", "--bad-records reject")
    assert table.ids() == []

    table.ingest(topic, *flags, "--bad-records", "reject")
    assert table.ids() == [*sorted(set(range(5000)) - {3210, 4000}), 8000, 8001]
    assert [(each["offset"], each["value"]) for each in table.rejects()] == [(3210, values[3210])]
    commit = table.history()[0]
    kinds = ["rows", "extra_rows", "filtered_records", "rejects", "tombstones", "empty_offsets"]
    assert [commit[kind] for kind in kinds] == [5000, 1, 1, 1, 1, 0]


def test_hives_meaning_can_be_chosen(table):
    query = "SET spark.sql.ansi.enabled=false; SELECT CAST(p AS INT) AS id, p FROM input"
    table.append(records([1]), *IDS, "--query", query)
    assert table.ids() == [None]


LOOK_UP = "SELECT id, coalesce(name, 'none') AS p FROM input LEFT JOIN names USING (id)"


def test_a_joined_table_is_read_again_when_it_changes(skep, table, topic):
    names = skep.create("(id BIGINT, name STRING)", "names")
    names.append(['{"id": 1, "name": "old"}'])
    ingest = table.start_ingest(topic, *IDS, "--query", LOOK_UP)
    topic.produce(records([1, 2]))
    ingest.wait_for_rows(2)
    names.overwrite(['{"id": 1, "name": "new"}'])
    topic.produce(records([1]))
    ingest.wait_for_rows(3)
    ingest.terminate()
    assert table.query("*", "ORDER BY ALL") == [(1, "new"), (1, "old"), (2, "none")]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT id, p FROM input JOIN names ON id = CAST(code AS BIGINT)",
        "SELECT id, p FROM input LEFT JOIN names ON id = code",
        "SELECT id, p FROM names JOIN input ON id = code WHERE p <> 'x'",
        "SELECT id, p FROM input WHERE id IN (SELECT CAST(code AS BIGINT) FROM names)",
        "SELECT id, (SELECT code FROM names) AS p FROM input",
        "SELECT id, p FROM input JOIN names ON p = code WHERE CAST(code AS INT) > 0",
    ],
)
def test_a_fault_in_a_joined_table_is_no_records(skep, table, query):
    skep.create("(code STRING)", "names").append(['{"code": "1"}', '{"code": "oops"}'])
    flags = [*IDS, "--query", query, "--bad-records", "reject", "--max-reject-rate", "100%"]
    table.append(records(range(9)), *flags, status=1).says("no record at all")


def test_damage_and_a_lack_of_memory_are_no_records_fault(skep, table, topic):
    names = skep.create("(id BIGINT, name STRING)", "names")
    names.append(['{"id": 1, "name": "a"}'])
    names.files()[0].write_text("damaged")
    topic.produce(records(range(3)))
    lenient = [*IDS, "--bad-records", "reject", "--max-reject-rate", "100%", "--memory", "64MiB"]
    table.ingest(topic, *lenient, "--query", LOOK_UP, status=1).says(names.files()[0].name)
    huge = "SELECT explode(sequence(1, 3000000)) AS id, p FROM input"
    table.ingest(topic, *lenient, "--query", huge, status=1).says("raise --memory")
    assert table.rejects() == [] and table.ids() == []


def test_the_current_time_is_that_of_each_commit(skep, topic):
    table = skep.create("(id BIGINT, landed TIMESTAMP)")
    query = "SELECT id, current_timestamp() AS landed FROM input"
    ingest = table.start_ingest(topic, *IDS, "--query", query)
    for number in (1, 2):
        topic.produce(records([number]))
        ingest.wait_for_rows(number)
    assert table.query("count(DISTINCT landed)") == [(2,)]


def test_a_record_without_any_of_inputs_columns_is_bad_unless_it_is_dropped(table):
    lines = [*records([1]), '{"heartbeat": true}']
    table.append(lines, *IDS, "--query", "SELECT * FROM input", status=1).says("line 2", "WHERE")
    table.append(lines, *IDS, "--query", "SELECT * FROM input WHERE id IS NOT NULL")
    assert table.ids() == [1]


def test_an_input_column_that_the_first_records_lack_is_refused(table, topic):
    topic.produce(['{"id": 1, "meta": {"user": "a"}}'])
    columns = ["--input-columns", "id BIGINT, meta STRUCT<usr: STRING>"]
    query = "SELECT id, 'a' AS p FROM input WHERE meta.usr = 'a'"
    for _ in range(2):
        table.ingest(topic, *columns, "--query", query, status=1).says('a field for "meta.usr"')

    mended = [text.replace("usr", "user") for text in (*columns, "--query", query)]
    table.ingest(topic, *mended)
    topic.produce(['{"id": 2}'])
    assert table.ingest(topic, *mended, "--null-text", "-").summary["filtered_records"] == 1
    assert table.ids() == [1]

    topic.produce(['{"id": 3}'])
    table.ingest(topic, *columns, "--query", query, status=1).says("--allow-missing-columns")
    table.ingest(topic, *columns, "--query", query, "--allow-missing-columns")


def test_a_slip_never_stores_another_value(skep, topic):
    table = skep.create("(price DECIMAL(9,2), value STRING, s STRUCT<x: INT>, kafka_offset INT)")
    line = '{"price": 2.555, "value": "v", "kafka_offset": 777}'
    typed = ["--input-columns", "price DECIMAL(9,3), kafka_offset INT", "--query"]
    table.append([line], "--query", "SELECT * FROM input", status=2).says("whole text")
    table.append([line], *typed, "SELECT * FROM input", status=1).says("2.555")
    table.append([line], *typed, "SELECT struct(1) AS s FROM input", status=2).says("named_struct")
    topic.produce([line])
    table.ingest(topic, *typed, "SELECT price * 2 / 2 AS price, kafka_offset FROM input")
    assert table.query("price::VARCHAR, kafka_offset") == [("2.56", 777)]


def test_one_topics_query_is_not_applied_to_another(skep, table, new_topic):
    filtered, whole = new_topic(), new_topic()
    for each in (filtered, whole):
        each.produce(records([1]))
    table.ingest(filtered, *IDS, "--query", "SELECT * FROM input WHERE id > 0")
    table.ingest(whole)
    table.ingest(filtered, "--topic", whole.name, status=1).says(f"topic {whole.name} without")


def test_python_passes_a_frame_through_a_query(skep, table):
    (path := skep.folder / "q.sql").write_text(
        "SELECT n + 1 AS id, 'a' AS p FROM input WHERE n > 0"
    )
    result = append(table.name, pa.table({"n": [0, 1]}), warehouse=skep.warehouse, query_file=path)
    assert (result.filtered_records, table.ids()) == (1, [2])
