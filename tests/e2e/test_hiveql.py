"""Queries mean what they mean in Spark. docs/development.md describes the files in hiveql/."""

import re
from collections import Counter

import pytest
from conftest import SEED
from hiveql import tpc
from hiveql.cases import FOLDER, QUOTED, ZONES, Case, lines_of, read_cases
from hiveql.generator import Generator
from hiveql.judge import Judge, Outcome, report
from hiveql.skep_side import SkepSide
from hiveql.spark_side import SparkSide, load_answerer, table_statements
from support import LONG, Skep, scaled

# What Spark lists as functions, and skep parses itself.
SYNTAX = {"case", "cast", "grouping", "grouping_id", "range"}


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    skep = Skep(tmp_path_factory.mktemp("judged").resolve(), shim=None)
    skep.database = "judged"
    skep.sql(";".join(table_statements()))
    return skep


@pytest.fixture(scope="module")
def judge(spark, judged, tmp_path_factory):
    def run(script):
        outcome = judged.run(
            "sql", "--json", "--threads", "1", "-f", "-", stdin=script, status=None
        )
        return outcome.status, outcome.stdout

    theirs = SparkSide(load_answerer(spark.session, tmp_path_factory.mktemp("classes")))
    theirs.execute(table_statements())
    spark.session.sparkContext.setLogLevel("OFF")  # Many jobs are meant to fail.
    yield Judge(theirs, SkepSide(run))
    spark.session.sparkContext.setLogLevel("ERROR")


def require_none(verdicts):
    if verdicts:
        pytest.fail(report(verdicts), pytrace=False)


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.cases")))
def test_listed_cases(name, judge, rng):
    cases = read_cases(FOLDER / f"{name}.cases")
    if not LONG:
        # Each query costs a job, so it runs in only one of its modes and zones.
        chosen = {case.sql: case for case in rng.sample(cases, len(cases))}
        cases = [case for case in cases if not case.is_query or chosen[case.sql] is case]
    verdicts = judge.compare(cases)
    require_none([verdict for verdict in verdicts if not verdict.is_as_listed])
    assert sum(verdict.outcome is Outcome.SAME for verdict in verdicts) > len(verdicts) / 4


def test_each_of_sparks_functions_is_translated_or_refused(spark, judge):
    shown = spark.sql("SHOW SYSTEM FUNCTIONS")["function"].to_pylist()
    calls = {name: Case(f"SELECT `{name}`()") for name in shown if name.isidentifier()}
    answers = judge.skep.attempt([call for name, call in calls.items() if name not in SYNTAX])
    translated = set(SYNTAX)
    for name in calls.keys() - SYNTAX:
        error = answers[calls[name]].error or ""
        # The second is what a function of DuckDB's would say.
        assert not re.search("there is no function|No function matches", error), name
        if f'the function "{name}" is not supported' not in error:
            translated.add(name)
    assert len(translated) >= 250

    files = [*FOLDER.glob("*.cases"), *FOLDER.glob("*.forms")]
    lines = (line for path in files for line in lines_of(path) if "refused: " not in line)
    words = {
        word for line in lines for word in re.findall(r"\w+", re.sub(QUOTED, "", line).lower())
    }
    assert not translated - words, "no case or form has these"


def test_generated_expressions(judge):
    count = scaled(2000, 50_000)
    # The sample stays the same, so that only a change can make it fail. The long run explores.
    verdicts = Generator(SEED if LONG else 1).run(judge, count)
    require_none([verdict for verdict in verdicts if verdict.outcome is Outcome.DIFFERENT])
    outcomes = Counter(verdict.outcome for verdict in verdicts)
    assert len(verdicts) >= count
    assert outcomes[Outcome.REFUSED] <= 0.03 * len(verdicts), outcomes
    assert 0 < outcomes[Outcome.BOTH_FAIL] <= 0.1 * len(verdicts), outcomes
    compare_with_wall_clocks(judge, [verdict.case for verdict in verdicts])


def compare_with_wall_clocks(judge, cases):
    verdicts = judge.compare([changed for case in cases for changed in case.with_wall_clocks()])
    require_none([verdict for verdict in verdicts if verdict.outcome is Outcome.DIFFERENT])
    assert sum(verdict.outcome is Outcome.SAME for verdict in verdicts) > len(verdicts) / 2


def test_listed_cases_with_wall_clocks(judge):
    cases = [case for path in sorted(FOLDER.glob("*.cases")) for case in read_cases(path)]
    chosen = [case for case in cases if case.zone == ZONES[1] and (LONG or not case.is_query)]
    compare_with_wall_clocks(judge, chosen)


@pytest.mark.parametrize(
    ("suite", "count", "with_rows"),
    [pytest.param(tpc.TPC_H, 22, 20, id="h")] + [pytest.param(tpc.TPC_DS, 103, 80, id="ds")] * LONG,
)
def test_tpc_queries(suite, count, with_rows, judge, judged, tmp_path):
    statements = suite.generate(tmp_path)
    judge.spark.execute(statements)
    judged.sql(";".join(statements))
    verdicts = tpc.compare(judge, suite.cases()).values()
    require_none([verdict for verdict in verdicts if verdict.outcome is not Outcome.SAME])
    assert len(verdicts) == count
    assert sum("ties" in verdict.reason for verdict in verdicts) <= count // 20
    assert sum(bool(verdict.theirs.rows) for verdict in verdicts) >= with_rows
