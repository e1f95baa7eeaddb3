"""Runs libFuzzer on the parsers, and exits 1 if it finds a fault."""

import argparse
import bz2
import gzip
import struct
import subprocess
import sys
import zlib
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from io import BytesIO

import fastavro
import pyarrow as pa
from pyarrow import orc, parquet

from tools.paths import BUILD, ROOT

FOLDER = BUILD / "fuzz"


def sample_tables() -> Iterator[pa.Table]:
    yield pa.table({"n": [1, 2, None, 4], "s": ["a", "a", "", None]})
    yield pa.table({"t": [datetime(2026, 1, 5)], "n": [Decimal("1.50")], "f": [0.5], "b": [True]})
    yield pa.table({"nested": [[{"x": 1}, None], [], None], "n": ["b", None, "a"]})


def parquet_seeds() -> Iterator[bytes]:
    for table in sample_tables():
        for options in (
            {"compression": "none", "write_page_index": True, "row_group_size": 2},
            {"data_page_version": "2.0", "use_deprecated_int96_timestamps": True},
        ):
            parquet.write_table(table, file := BytesIO(), store_schema=False, **options)
            yield file.getvalue()


def orc_seeds() -> Iterator[bytes]:
    for table in sample_tables():
        for codec in ("uncompressed", "zlib", "snappy"):
            orc.write_table(table, file := BytesIO(), compression=codec)
            yield file.getvalue()


def text_seeds() -> Iterator[bytes]:
    for text in (b"id,name\r\n1,a\n" * 3, b"\xef\xbb\xbf{}\n\r"):
        yield b".json\n" + text
        yield b".csv.gz\n" + gzip.compress(text, mtime=0) * 2
        yield b".deflate\n" + zlib.compress(text)
        yield b".bz2\n" + bz2.compress(text)
        yield b".zst\n" + pa.compress(text, "zstd", asbytes=True)
        for extension, codec in ((b".snappy\n", "snappy"), (b".lz4\n", "lz4_raw")):
            chunk = pa.compress(text, codec, asbytes=True)
            yield extension + struct.pack(">II", len(text), len(chunk)) + chunk
    # Large enough for its blocks to be moved as they are.
    yield b".gz\n" + gzip.compress(b"a line\n" * 9400, compresslevel=0, mtime=0)


def avro_seeds() -> Iterator[bytes]:
    typed_values = [
        (["null", "long"], 1),
        (["string", "double", "boolean"], "a"),
        ({"type": "array", "items": {"type": "map", "values": "bytes"}}, [{"k": b"v"}, {}]),
        ({"type": "enum", "name": "e", "symbols": ["A", "B"]}, "B"),
        ({"type": "fixed", "name": "f", "size": 2}, b"ab"),
        ({"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}, Decimal("1.50")),
        ({"type": "long", "logicalType": "timestamp-millis"}, 1),
    ]
    for kind, value in typed_values:
        schema = {"type": "record", "name": "r", "fields": [{"name": "v", "type": kind}]}
        for codec in ("null", "snappy"):
            fastavro.writer(file := BytesIO(), schema, [{"v": value}] * 3, codec=codec)
            yield file.getvalue()


def sequence_seeds() -> Iterator[bytes]:
    marker = bytes(range(16))
    start, rest = b"SEQ\x06\x01k\x01v", struct.pack(">I", 1) + b"\x01a\x01b" + marker
    record = struct.pack(">II", 3, 1) + b"kvv"
    yield start + b"\0\0" + rest + record + b"\xff" * 4 + marker + record
    yield start + b"\1\1\x01c" + rest + (b"\xff" * 4 + marker + b"\x02" + b"\x01x" * 4) * 2


def sql_seeds() -> Iterator[bytes]:
    yield (ROOT / "examples" / "events.sql").read_bytes()
    yield rb"""CREATE DATABASE IF NOT EXISTS d COMMENT "c" LOCATION '/d'; USE d; -- comment
        CREATE EXTERNAL TABLE IF NOT EXISTS d.`t` (a DECIMAL(9,2) COMMENT '\u00e9\t',
          b MAP<STRING, ARRAY<STRUCT<x: VARCHAR(3)>>>) PARTITIONED BY (p DATE)
        ROW FORMAT DELIMITED FIELDS TERMINATED BY '\001' ESCAPED BY '\\' NULL DEFINED AS ''
        STORED AS TEXTFILE LOCATION '/t' TBLPROPERTIES ('k'='v')"""
    yield b"""SET hive.merge.size.per.task=1m; CREATE TABLE c PARTITIONED BY (p) AS SELECT 1e3;
        WITH w AS (VALUES ("a")) INSERT OVERWRITE TABLE t PARTITION (p=1, q) (a, q)
        SELECT rank() OVER (DISTRIBUTE BY `a`), array(1) FROM w DISTRIBUTE BY a LIMIT 1;
        LOAD DATA LOCAL INPATH 'f' INTO TABLE t; ALTER TABLE t DROP PARTITION (p<'2') PURGE;
        ALTER TABLE t ADD COLUMNS (b INT); SHOW PARTITIONS t; DESC t; DROP TABLE t"""
    yield b"""SET hivevar:a='x;y'; SET b=t; CREATE OR REPLACE TEMP VIEW v (c) AS SELECT ${a};
        FROM v INSERT INTO ${hiveconf:b} SELECT c INSERT INTO u SELECT '${b}'; RESET b"""
    yield b"""CREATE TABLE t (a INT) CLUSTERED BY (a) SORTED BY (a DESC) INTO 4 BUCKETS
        ROW FORMAT SERDE 'org.apache.hadoop.hive.ql.io.orc.OrcSerde' WITH SERDEPROPERTIES ('a'='b')
        STORED AS INPUTFORMAT 'org.apache.hadoop.hive.ql.io.orc.OrcInputFormat'
        OUTPUTFORMAT 'org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat'"""


SEEDS = {
    "parquet": parquet_seeds,
    "orc": orc_seeds,
    "text": text_seeds,
    "avro": avro_seeds,
    "sequence": sequence_seeds,
    "sql": sql_seeds,
}


def survives(name: str, seconds: int) -> bool:
    corpus = FOLDER / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[name]()):
        (corpus / f"seed-{number}").write_bytes(seed)
    limits = [f"-max_total_time={seconds}", "-timeout=20", "-malloc_limit_mb=1024"]
    program = FOLDER / "tests" / "fuzz" / f"{name}_fuzzer"
    print(f"{name}: ", end="", flush=True)
    done = subprocess.run(
        [program, *limits, f"-artifact_prefix={FOLDER}/{name}-", corpus],
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    )
    log = [line for line in done.stderr.splitlines() if not line.startswith("#")]
    print(log[-1] if done.returncode == 0 else "\n".join(log), flush=True)
    return done.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("seconds", nargs="?", type=int, default=60, help="for each; default: 60")
    parser.add_argument("--only", choices=SEEDS)
    options = parser.parse_args()
    if options.seconds < 1:
        parser.error("give at least one second")
    names = [options.only] if options.only else SEEDS
    if failed := [name for name in names if not survives(name, options.seconds)]:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
