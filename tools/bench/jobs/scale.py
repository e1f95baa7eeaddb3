"""The job that shows that ten times the input takes ten times the time, in the same memory."""

from tools.bench.contest import take_turns
from tools.bench.figures import Report, memory_within, time_within, usage_table
from tools.bench.loading import Loading
from tools.bench.stage import Stage

SCALE = 10


def run(stage: Stage) -> Report:
    loading = Loading(stage)
    once, repeated = (loading.skep("append", *[loading.source] * n) for n in (1, SCALE))
    small, large = take_turns(
        stage.runs,
        loading.contender("one input", once),
        loading.contender(f"{SCALE} inputs", repeated, warm_ups=0, times=SCALE),
    )
    targets = [time_within(12, large, small), memory_within(1.25, large, small)]
    return Report(f"inputs of {loading.subject}", usage_table(small, large), targets)
