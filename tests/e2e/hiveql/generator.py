"""Makes expressions from the forms and pools in the .forms files, and has them judged.

It works in rounds. An argument is a value from a pool, or an earlier round's expression on which
both sides agreed. So whatever differs has no smaller part that does.
"""

import random
import re
from collections import defaultdict
from dataclasses import dataclass, replace

from hiveql.cases import FOLDER, QUOTED, ZONES, Case, closing, lines_of
from hiveql.judge import Outcome

HOLE = re.compile(rf"{QUOTED}|\{{(=?)([a-z][\w<>,:]*)(!?)\}}")
ROUNDS = 4
QUERY_SHARE = 0.01  # A query costs as much as a hundred expressions.
FAILING_SHARE = 0.06  # Further expressions that Spark fails on are dropped.
LONGEST_ARGUMENT = 240  # Of its text, and of its value's.
INTERVALS = {
    "interval d": "day_time",
    "interval h": "day_time",
    "interval mi": "day_time",
    "interval s": "day_time",
    "interval": "year_month",
}


@dataclass(frozen=True)
class Form:
    template: Case
    feeds: str | None
    source: str


def split_values(text):
    values, depth, start = [], 0, 0
    for found in re.finditer(rf"{QUOTED}|[(){{}},]", text + ","):
        depth += (found[0] in "({") - (found[0] in ")}")
        if found[0] == "," and depth == 0:
            values.append(text[start : found.start()].strip())
            start = found.end()
    return [value.strip("`") for value in values if value]


def read_forms():
    forms, pools = [], defaultdict(list)
    for path in sorted(FOLDER.glob("*.forms")):
        for line in lines_of(path):
            if pool := re.fullmatch(r"\$(\S+): +(.*)", line):
                pools[pool[1]] += split_values(pool[2])
            else:
                template, feeds = re.fullmatch(r"(.*?)(?: -> ([\w<>,:]+))?", line).groups()
                forms.append(Form(Case.parse(template), feeds, path.stem))
    return forms, dict(pools)


def pool_of(type_name):
    if type_name.startswith("interval"):
        return next(pool for start, pool in INTERVALS.items() if type_name.startswith(start))
    return "decimal" if type_name.startswith("decimal") else type_name


def enclosed(sql):
    call = re.match(r"\w+\(", sql)
    is_atom = re.fullmatch(rf"[\w.]+|{QUOTED}", sql) or (
        call and closing(sql, call.end()) == len(sql)
    )
    return sql if is_atom else f"({sql})"


class Generator:
    def __init__(self, seed, only=None):
        """`only` takes a form, and says whether it is used."""
        self._random = random.Random(seed)
        forms, self._pools = read_forms()
        self._forms = [form for form in forms if not only or only(form)]
        are_queries = [form.template.is_query for form in self._forms]
        shares = {True: QUERY_SHARE, False: 1 - QUERY_SHARE}
        self._weights = [shares[each] / are_queries.count(each) for each in are_queries]
        # By mode, zone and pool.
        self._agreed = defaultdict(list)
        self._failing = defaultdict(list)
        self.forms_of = {}

    def run(self, judge, count):
        """At least `count` verdicts, on different cases, unless the forms give too few."""
        verdicts = []
        # Each mode and zone needs batches of its own.
        zones = self._random.sample(ZONES, 2 if count < 5000 else len(ZONES))
        for _ in range(2 * ROUNDS):
            if len(verdicts) >= count:
                break
            size = min(count // ROUNDS, count - len(verdicts)) * 5 // 4 + 10
            found = self._round(judge, size, zones)
            self._learn(found)
            verdicts += found
        return verdicts

    def _round(self, judge, size, zones):
        cases = []
        for form in self._random.choices(self._forms, self._weights, k=size):
            ansi, zone = self._random.choice(form.template.modes), self._random.choice(zones)
            case = self._fill(replace(form.template, ansi=ansi, zone=zone))
            if case not in self.forms_of:
                self.forms_of[case] = form
                cases.append(case)
        room = defaultdict(lambda: FAILING_SHARE * size / len(zones) / 2)

        def keeps(case, answer):
            if answer.error is None:
                return True
            # After the word array, map or struct, Spark's lexer may take >> for a type's end.
            if ">>" in case.sql and "PARSE_SYNTAX_ERROR" in answer.error:
                return False
            room[case.ansi, case.zone] -= 1
            return room[case.ansi, case.zone] > -1

        return judge.compare(cases, keeps)

    def _learn(self, verdicts):
        for verdict in verdicts:
            case, answer = verdict.case, verdict.theirs
            if case.is_query or answer.needs_job or len(case.sql) > LONGEST_ARGUMENT:
                continue
            if verdict.outcome is Outcome.BOTH_FAIL and answer.binds and answer.type:
                self._failing[case.ansi, case.zone, pool_of(answer.type)].append(case.sql)
            if verdict.outcome is not Outcome.SAME:
                continue
            (column,) = answer.columns
            is_exact = column.is_unicode and repr(verdict.ours.rows) == repr(answer.rows)
            # NULLs would soon crowd out all else.
            is_wanted = column.values[0] is not None or self._random.random() < 0.2
            if is_exact and is_wanted and len(repr(column.values[0])) <= LONGEST_ARGUMENT:
                for pool in filter(None, (pool_of(column.type), self.forms_of[case].feeds)):
                    self._agreed[case.ansi, case.zone, pool].append(case.sql)

    def _fill(self, template):
        def fill_hole(found):
            verbatim, pool, may_fail = found.groups()
            if pool is None:
                return found[0]
            return self._argument(template, pool, bool(verbatim), bool(may_fail))

        return replace(template, sql=HOLE.sub(fill_hole, template.sql))

    def _argument(self, template, pool, verbatim, may_fail):
        chance = self._random.random
        if not verbatim:
            key = (template.ansi, template.zone, pool)
            earlier = self._failing if may_fail and chance() < 0.4 else self._agreed
            if earlier[key] and chance() < 0.5:
                sql = self._random.choice(earlier[key])
                if not template.is_query or "col(" not in sql:
                    return enclosed(sql)
        value = self._random.choice(self._pools[pool])
        if (other := HOLE.fullmatch(value)) and other[2]:
            return self._argument(template, other[2], verbatim or bool(other[1]), may_fail)
        value = HOLE.sub(
            lambda found: self._argument(template, found[2], True, False) if found[2] else found[0],
            value,
        )
        if verbatim:
            return value
        return f"col({value})" if not template.is_query and chance() < 0.6 else enclosed(value)
