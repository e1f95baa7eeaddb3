"""TPC-H and TPC-DS: the queries from Spark's test jar, and the data from DuckDB's generators."""

import re
import subprocess
import sys
import zipfile
from dataclasses import dataclass, replace

import duckdb

from hiveql.cases import QUOTED, Case
from hiveql.judge import Outcome
from tools import duck, jars
from tools.jars import Artifact
from tools.paths import CACHE

SPARK_TESTS = Artifact("org.apache.spark:spark-sql_2.13:4.1.2:tests", without_groups=("*",))
# Spark's queries have this column's name from an earlier edition of TPC-DS.
RENAMED = {"c_last_review_date_sk": "c_last_review_date"}


@dataclass(frozen=True)
class Suite:
    name: str
    generator: str

    def cases(self):
        """By the query's name. Four of TPC-DS's have the parts a and b."""
        (jar,) = jars.resolve("spark-tests", SPARK_TESTS).glob("*.jar")
        with zipfile.ZipFile(jar) as archive:
            return {
                found[1]: Case(on_one_line(archive.read(path).decode()), frozenset({"approx"}))
                for path in sorted(archive.namelist())
                if (found := re.fullmatch(rf"{self.name}/(q\w+)\.sql", path))
            }

    def generate(self, folder):
        """Writes the tables, and gives the statements that declare them."""
        statements = []
        with duck.connect() as connection:
            connection.execute(f"LOAD {duck.quote(self._extension())}; CALL {self.generator}")
            for (name,) in connection.sql("SHOW TABLES").fetchall():
                (location := folder / name).mkdir(parents=True)
                table = connection.table(name)
                names = (f"{old} AS {RENAMED.get(old, old)}" for old in table.columns)
                table = table.project(", ".join(names))
                table.write_parquet(str(location / "part-0.parquet"))
                columns = ", ".join(
                    f"{column} {str(kind).replace('VARCHAR', 'STRING')}"
                    for column, kind in zip(table.columns, table.types, strict=True)
                )
                statements.append(f"DROP TABLE IF EXISTS {name}")
                statements.append(
                    f"CREATE TABLE {name} ({columns}) USING parquet LOCATION '{location}'"
                )
        return statements

    def _extension(self):
        """DuckDB checks its makers' signature as it loads it."""
        package = f"duckdb-extension-{self.name}=={duckdb.__version__}"
        folder = CACHE / "extensions" / package
        if not folder.exists():
            options = ["--quiet", "--no-deps", "--only-binary", ":all:", "--target", folder]
            subprocess.run([sys.executable, "-m", "pip", "install", *options, package], check=True)
        (extension,) = folder.rglob("*.duckdb_extension")
        return extension


TPC_H = Suite("tpch", "dbgen(sf = 0.02)")
TPC_DS = Suite("tpcds", "dsdgen(sf = 0.1)")


def on_one_line(query):
    spaced = re.sub(rf"({QUOTED})|(?:--.*|\s)+", lambda found: found[1] or " ", query)
    return spaced.strip().removesuffix(";")


def compare(judge, cases):
    """A verdict for each name.

    An ORDER BY with ties leaves open which rows come first, and so which a LIMIT keeps. Where only
    the rows differ, all of them are compared, in any order.
    """
    verdicts = dict(zip(cases, judge.compare(list(cases.values())), strict=True))
    for name, verdict in verdicts.items():
        if verdict.outcome is Outcome.BOTH_FAIL:  # So few rows may make a divisor 0.
            (verdicts[name],) = judge.compare([replace(verdict.case, ansi=False)])
        elif verdict.reason.startswith(("row ", "values")):
            unlimited = re.sub(r"(?i) limit \d+ *$", "", verdict.case.sql)
            (whole,) = judge.compare([replace(verdict.case, sql=unlimited)])
            verdicts[name] = replace(whole, theirs=replace(whole.theirs, ordered=False))
            verdicts[name].reason += " (with ties)"
    return verdicts
