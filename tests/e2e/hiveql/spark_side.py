"""Spark's answers. Expressions are bound in batches and evaluated without a job."""

import json
import subprocess
from pathlib import Path

from hiveql.answers import Answer, Column, exact
from hiveql.cases import FOLDER, lines_of, over_columns

BATCH = 24


def load_answerer(session, folder):
    """Compiles SparkAnswers.java, and makes one in the session's JVM."""
    import pyspark

    libraries = Path(pyspark.__file__).with_name("jars") / "*"
    options = ["-proc:none", "-nowarn", "-J-XX:TieredStopAtLevel=1", "-cp", libraries, "-d", folder]
    subprocess.run(["javac", *options, FOLDER / "SparkAnswers.java"], check=True)
    java, new_array = session._jvm.java, session.sparkContext._gateway.new_array
    urls, arguments = new_array(java.net.URL, 1), new_array(java.lang.Object, 1)
    urls[0], arguments[0] = java.io.File(str(folder)).toURI().toURL(), session._jsparkSession
    loader = java.net.URLClassLoader(urls, arguments[0].getClass().getClassLoader())
    session.sql("CREATE DATABASE IF NOT EXISTS judged")
    return loader.loadClass("SparkAnswers").getConstructors()[0].newInstance(arguments)


def table_statements():
    return [part for part in " ".join(lines_of(FOLDER / "tables.sql")).split(";") if part]


def to_answer(found):
    answer = Answer(**{**found, "columns": [Column(**part) for part in found.get("columns", [])]})
    try:
        for column in answer.columns:
            column.values = [exact(value, column.printed_shape, False) for value in column.values]
    except OverflowError:
        answer.is_beyond_python = True
    return answer


class SparkSide:
    def __init__(self, answerer):
        self._answerer = answerer

    def execute(self, statements):
        for statement in statements:
            assert "error" not in (found := self._run(statement, True, "UTC")), found

    def answer(self, cases):
        """By case. They share a mode and a zone."""
        answers = {case: self.by_job(case) for case in cases if case.is_query}
        expressions = [case for case in cases if not case.is_query]
        for start in range(0, len(expressions), BATCH):
            answers |= self._evaluate(expressions[start : start + BATCH])
        return answers

    def by_job(self, case):
        """With all of Spark's optimizer."""
        sql = case.sql if case.is_query else self._select([case])
        return self._job(sql, case)

    def as_over_table(self, case):
        """Over VALUES Spark evaluates before it simplifies. Over a table it simplifies first."""
        (expression,), source = over_columns([case])
        return self._job(f"SELECT {expression} FROM (SELECT /*+ COALESCE(1) */ * {source})", case)

    def _job(self, sql, case):
        answer = to_answer(self._run(sql, case.ansi, case.zone))
        answer.needs_job = True
        return answer

    def _run(self, sql, ansi, zone):
        return json.loads(self._answerer.run(sql, ansi, zone))

    def _evaluate(self, cases):
        first = cases[0]
        found = self._answerer.evaluate(self._select(cases), len(cases), first.ansi, first.zone)
        if found is None and len(cases) > 1:
            step = -(-len(cases) // 5)
            parts = (self._evaluate(cases[i : i + step]) for i in range(0, len(cases), step))
            return {case: answer for part in parts for case, answer in part.items()}
        return {
            case: to_answer(one) if one and not lacks_planning(one) else self.by_job(case)
            for case, one in zip(cases, json.loads(found or "[null]"), strict=True)
        }

    @staticmethod
    def _select(cases):
        expressions, source = over_columns(cases)
        return f"SELECT {', '.join(expressions)} {source}"


def lacks_planning(found):
    return "INTERNAL_ERROR" in found.get("error", "")
