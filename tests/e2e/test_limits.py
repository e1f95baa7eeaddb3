"""Many partitions fit a small budget, and too many are refused."""

import hashlib
from datetime import date, timedelta

import pytest
from support import records, scaled, unchanged

from tools.bench.measure import measure_command
from tools.paths import SKEP

ROWS, DATES, BUDGET_MIB = scaled((100_000, 400, 128), (400_000, 5_000, 256))
OVERHEAD_MIB = 80
MAX_PARTITIONS = 100_000


def scattered_rows():
    """Each row has another date than the one before, and together they exceed the buffers."""
    dates = [date(2010, 1, 1) + timedelta(days) for days in range(DATES)]
    for i in range(ROWS):
        text = hashlib.sha256(b"%d" % i).hexdigest() * 10
        yield f'{{"id": {i}, "text": "{text}", "dt": "{dates[i % DATES]}"}}'


@pytest.mark.xdist_group("servers")
@pytest.mark.parametrize("command", ["append", "ingest"])
def test_rows_over_many_dates_fit_the_memory_budget_and_256_descriptors(command, skep, request):
    table = skep.create("(id BIGINT, text STRING) PARTITIONED BY (dt DATE)")
    if command == "ingest":
        topic = request.getfixturevalue("new_topic")(4)
        topic.produce(scattered_rows())
        source = [*topic.flags, "--until-end"]
    else:
        source = [skep.input_file(scattered_rows())]
    flags = ["--warehouse", skep.warehouse, "--memory", f"{BUDGET_MIB}MiB"]
    usage = measure_command(
        ["prlimit", "--nofile=256", SKEP, command, table.name, *source, *flags], skep.folder / "log"
    )

    print(f"peak memory: {usage.peak_bytes >> 20} MiB")
    assert 0 < usage.peak_bytes <= (BUDGET_MIB + OVERHEAD_MIB) << 20
    assert table.query("count(*), count(DISTINCT id), count(DISTINCT dt)") == [(ROWS, ROWS, DATES)]
    assert table.query("count(*)", f"WHERE dt <> DATE '2010-01-01' + (id % {DATES})::INT") == [(0,)]


@pytest.mark.parametrize("command", ["append", "overwrite"])
def test_too_many_partitions_for_one_commit_are_refused(command, skep, filled):
    source = skep.input_file(records([i], f"v{i}")[0] for i in range(MAX_PARTITIONS + 1))
    with unchanged(skep.warehouse):
        outcome = filled.run(command, source, status=1).says("partitions")
    assert str(MAX_PARTITIONS) in outcome.stderr.replace(",", "")
