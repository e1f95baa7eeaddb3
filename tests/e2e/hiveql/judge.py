"""Asks both sides, and says of each case how they compare."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum

from hiveql.answers import FUNCTION_TOLERANCE, SUM_TOLERANCE, Answer, difference
from hiveql.cases import Case


class Outcome(Enum):
    SAME = "same"
    BOTH_FAIL = "both fail"
    REFUSED = "refused"  # Spark answers. skep says that it cannot, and why.
    DIFFERENT = "different"


@dataclass
class Verdict:
    case: Case
    ours: Answer
    theirs: Answer

    def __post_init__(self):
        self.outcome, self.reason = self._decide()

    def _decide(self):
        ours, theirs = self.ours, self.theirs
        if ours.is_fault:
            return Outcome.DIFFERENT, "fault"
        if theirs.error is not None:
            if ours.error is None:
                return Outcome.DIFFERENT, "only Spark fails"
            return Outcome.BOTH_FAIL, "both fail"
        if ours.error is not None:
            if not ours.binds or self._must_stop() or "refused" in self.case.markers:
                return Outcome.REFUSED, "refused"
            return Outcome.DIFFERENT, "only skep fails"
        if "refused" in self.case.markers:
            return Outcome.DIFFERENT, "not refused"
        tolerance = SUM_TOLERANCE if theirs.needs_job else FUNCTION_TOLERANCE
        found = difference(ours, theirs, tolerance if "approx" in self.case.markers else None)
        return (Outcome.DIFFERENT, found) if found else (Outcome.SAME, "")

    def _must_stop(self):
        """Whether it is one of the two cases in which skep can refuse only as it runs."""
        error, columns = self.ours.error, self.theirs.columns
        # Spark's strings may hold any bytes.
        if "valid UTF-8" in error or not all(column.is_unicode for column in columns):
            return True
        # Spark does not convert an argument once an earlier one is NULL. skep converts them all.
        is_null = all(value is None for column in columns for value in column.values)
        # The operands have agreed on their own, so the failure is the outermost call's.
        is_strict = self.case.ansi and not self.case.sql.lower().startswith("try_")
        return is_null and is_strict and "cannot cast the string" in error

    @property
    def is_as_listed(self):
        """Whether a line of a file of cases holds."""
        if "refused" in self.case.markers:
            return self.outcome in (Outcome.REFUSED, Outcome.BOTH_FAIL)
        return self.outcome in (Outcome.SAME, Outcome.BOTH_FAIL)

    def __str__(self):
        mode = "ansi" if self.case.ansi else "legacy"
        return (
            f"{self.case.sql[:700]}\n    {self.reason} ({mode}, {self.case.zone})\n"
            f"    Spark {self.theirs}\n    skep  {self.ours}"
        )


class Judge:
    def __init__(self, spark, skep, threads=2):
        self.spark, self.skep, self._threads = spark, skep, threads

    def compare(self, cases, keeps=lambda case, answer: True):
        """A verdict for each case that `keeps` takes, once Spark has answered it."""
        groups = defaultdict(list)
        for case in dict.fromkeys(cases):
            groups[case.ansi, case.zone].append(case)
        theirs, ours, running, failures = {}, {}, [], set()
        with ThreadPoolExecutor(self._threads) as pool:
            for group in groups.values():
                expected = {}
                for case, answer in self.spark.answer(group).items():
                    if answer.is_beyond_python:
                        continue
                    # A failure costs a process, so the same one is not tried in a second zone.
                    failure = (case.sql, case.ansi, answer.error)
                    if failure not in failures and keeps(case, answer):
                        expected[case] = answer
                    if answer.error is not None:
                        failures.add(failure)
                running += map(pool.submit, self.skep.tasks(expected))
                theirs |= expected
            for task in running:
                ours |= task.result()
        return [self._verdict(case, ours[case], theirs[case]) for case in cases if case in theirs]

    def _verdict(self, case, ours, theirs):
        verdict = Verdict(case, ours, theirs)
        # Spark's optimizer may drop the part of an expression that fails, or meet it sooner.
        if verdict.reason.startswith("only") and theirs.binds and not theirs.needs_job:
            for plan in (self.spark.by_job, self.spark.as_over_table):
                planned = plan(case)
                if (planned.error is None) != (theirs.error is None):
                    (ask,) = self.skep.tasks({case: planned})
                    return Verdict(case, ask()[case], planned)
        return verdict


def report(verdicts, most=40):
    """Each expression once, the shortest first."""
    first = {verdict.case.sql: verdict for verdict in reversed(verdicts)}
    shown = sorted(first.values(), key=lambda verdict: len(verdict.case.sql))
    more = [f"and {len(shown) - most} more"] if len(shown) > most else []
    return "\n".join([*map(str, shown[:most]), *more])
