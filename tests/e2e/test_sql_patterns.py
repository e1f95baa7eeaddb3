"""What a comparison with Spark cannot show about regular expressions."""


def test_a_match_past_the_limit_is_an_error_and_not_a_mismatch(skep):
    query = "SELECT repeat('ab', {}) RLIKE '^(a|b)*$'"
    assert skep.select(query.format(50_000)) == [(True,)]
    skep.sql(query.format(5_000_000), status=1).says("^(a|b)*$", "too costly")


def test_a_constant_pattern_is_checked_before_any_row_meets_it(skep):
    query = "SELECT split(string(id), '*') FROM range(0)"
    skep.sql(query, status=1).says("nothing to repeat")


def test_rows_may_bring_more_patterns_than_are_kept(skep):
    query = "SELECT count(*) FROM range(2500) WHERE string(id) RLIKE concat('^', id % 1200, '$')"
    assert skep.select(query) == [(1200,)]
