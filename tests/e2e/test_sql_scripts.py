"""Nightly scripts leave the tables that they leave in Spark."""

import pytest

SOURCES = """
CREATE TABLE {db}.log (line STRING) PARTITIONED BY (day STRING) STORED AS TEXTFILE;
INSERT INTO {db}.log SELECT to_json(named_struct('user', if(id = 3, NULL, id % 4), 'kinds',
  if(id = 5, NULL, 'x|y'), 'page', concat('https://shop', id % 2, '.example/a?q=', id),
  'at', 1772323200 + id * 7000)), concat('2026-03-0', 1 + id % 2) FROM range(12);
CREATE TABLE {db}.trips (fare DECIMAL(8,2), id BIGINT, rider BIGINT, town STRING, zone STRING,
  plate STRING, route STRING, began STRING) PARTITIONED BY (day STRING) STORED AS PARQUET;
INSERT INTO {db}.trips SELECT id * 2.65, id, id % 6, concat('t', id % 4),
  if(id % 3 = 0, NULL, 'z'), 'AB 12 CD', concat('north.stop', id, '.south'),
  concat('2026-03-0', 1 + id % 3, 'T08:', 10 + id, ':00+02:00'), concat('2026-03-0', 1 + id % 3)
FROM range(25);
CREATE TABLE {db}.riders USING orc AS SELECT id * 100 points, id rider FROM range(4);
CREATE VIEW {db}.paid AS SELECT * FROM {db}.trips WHERE fare > 5
"""
SCRIPTS = {
    "a log is parsed": r"""
        SET hive.exec.parallel=true;
        CREATE TABLE IF NOT EXISTS visits (who BIGINT, kind STRING, host STRING, q INT, seen STRING)
        PARTITIONED BY (day STRING) STORED AS ORC;
        INSERT OVERWRITE TABLE visits PARTITION (day='${day}')
        SELECT CAST(j.who AS BIGINT), kind, parse_url(j.page, 'HOST'),
          CAST(parse_url(j.page, 'QUERY', 'q') AS INT),
          from_unixtime(CAST(get_json_object(line, '$.at') AS BIGINT), 'yyyy/MM/dd HH:mm')
        FROM ${src}.log
        LATERAL VIEW json_tuple(line, 'user', 'page', 'kinds') j AS who, page, kinds
        LATERAL VIEW OUTER explode(split(j.kinds, '\\|')) k AS kind
        WHERE day = '${hivevar:day}'""",
    "the newest row is cleaned": r"""
        DROP TABLE IF EXISTS newest;
        CREATE TABLE newest STORED AS PARQUET AS
        SELECT rider, regexp_replace(plate, ' ', '') plate, split(route, '\\.')[1] stop,
          substr(began, 0, 7) month, concat(town, '/', zone) area, CAST(fare AS INT) whole,
          regexp_extract(route, 'stop(\\d+)') number, CAST(began AS TIMESTAMP) began,
          TIMESTAMP '2026-03-01T00:00:00-05:00' since
        FROM (SELECT *, row_number() OVER (PARTITION BY rider ORDER BY began DESC) place
              FROM ${src}.trips) ranked
        WHERE place = 1""",
    "rows are split": """
        SET hive.exec.dynamic.partition.mode=nonstrict;
        SET limit=30;
        CREATE TABLE dear (id BIGINT, fare DECIMAL(8,1)) PARTITIONED BY (day STRING) STORED AS ORC;
        CREATE TABLE cheap LIKE dear;
        CREATE TABLE towns (town STRING, n INT) STORED AS PARQUET;
        FROM ${src}.trips t
        INSERT OVERWRITE TABLE dear PARTITION (day) SELECT id, fare, day WHERE fare >= ${limit}
        INSERT OVERWRITE TABLE cheap PARTITION (day) SELECT t.id, fare, day WHERE fare < ${limit}
        INSERT INTO towns SELECT town, count(*) GROUP BY town""",
    "a report is swapped in": """
        CREATE TABLE report (old INT) STORED AS ORC;
        DROP TABLE IF EXISTS next;
        CREATE TABLE next STORED AS ORC AS
        SELECT town, day, count(*) n, sum(fare) total, avg(fare) mean FROM ${src}.paid
        GROUP BY town, day WITH ROLLUP;
        DROP TABLE IF EXISTS report;
        ALTER TABLE next RENAME TO report;
        ALTER TABLE report ADD COLUMNS (remark STRING);
        MSCK REPAIR TABLE ${src}.trips;
        ANALYZE TABLE report COMPUTE STATISTICS;
        REFRESH TABLE report""",
    "a join is stored by position": """
        CREATE OR REPLACE TEMPORARY VIEW spent AS
        SELECT CAST(sum(fare) AS BIGINT) spent, rider FROM ${src}.trips GROUP BY rider;
        CREATE TABLE scores (rider BIGINT, spent BIGINT, points BIGINT) STORED AS PARQUET;
        INSERT OVERWRITE TABLE scores SELECT * FROM spent LEFT JOIN ${src}.riders USING (rider);
        DROP VIEW spent""",
}


def run_in_spark(spark, script):
    for statement in script.split(";"):
        spark.sql(statement)


def tables_in(spark, database):
    """By name, the columns with their types, and the rows."""
    tables = {}
    for name in spark.sql(f"SHOW TABLES IN {database}")["tableName"].to_pylist():
        spark.sql(f"REFRESH TABLE {database}.{name}")
        rows = spark.sql(f"SELECT * FROM {database}.{name}")
        columns = [(field.name, field.type) for field in rows.schema]
        tables[name] = (columns, sorted(rows.to_pylist(), key=repr))
    return tables


@pytest.fixture(scope="module")
def sources(metastore_spark, tmp_path_factory):
    location = tmp_path_factory.mktemp("sources")
    metastore_spark.sql(f"CREATE DATABASE nightly_sources LOCATION '{location}'")
    run_in_spark(metastore_spark, SOURCES.format(db="nightly_sources"))
    yield "nightly_sources"
    metastore_spark.sql("DROP DATABASE nightly_sources CASCADE")


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_leaves_the_tables_that_spark_leaves(skep, hive, sources, name):
    variables = {"src": sources, "day": "2026-03-02"}
    ours, theirs = skep.database, f"{skep.database}_by_spark"
    zone = hive.spark.sql("SELECT current_timezone() zone")["zone"][0].as_py()
    flags = [f"--hivevar={key}={value}" for key, value in variables.items()]
    skep.sql(SCRIPTS[name], "--timezone", zone, *flags)

    hive.spark.sql(f"CREATE DATABASE {theirs} LOCATION '{skep.folder}/theirs'")
    settings = "".join(f"SET {key}={value};" for key, value in variables.items())
    try:
        run_in_spark(hive.spark, f"USE {theirs}; {settings}{SCRIPTS[name]}")
    finally:
        hive.spark.sql("USE default")
    expected = tables_in(hive.spark, theirs)
    assert expected and all(rows for _, rows in expected.values())
    assert tables_in(hive.spark, ours) == expected
