"""The job that shows what a second thread gains `append`."""

import os

from tools.bench.contest import Contender, take_turns
from tools.bench.figures import Report, at_least, usage_table
from tools.bench.loading import Loading
from tools.bench.stage import Stage


def run(stage: Stage) -> Report:
    loading = Loading(stage)
    # Both runs get the same two cores. Two workers have a reader beside them, which a third core
    # would help; and one core alone would slow whatever the single thread leaves to others.
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))

    def append(threads: str) -> Contender:
        arguments = (loading.source, "--threads", threads)
        work = loading.skep("append", *arguments, wrapper=["taskset", "--cpu-list", cores])
        return loading.contender(f"skep append --threads {threads}", work)

    one, two = take_turns(stage.runs, append("1"), append("2"))
    target = at_least(1.85, one.wall_s / two.wall_s, "as fast as one thread")
    return Report(loading.subject, usage_table(one, two), [target])
