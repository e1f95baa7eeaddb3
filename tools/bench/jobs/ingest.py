"""The job that loads a Kafka topic, against Spark Structured Streaming and Flink's file sink."""

from functools import partial

from tools.bench import floor
from tools.bench.contest import JVM_WARM_UPS, take_turns
from tools.bench.figures import Report, faster, memory_within, usage_table
from tools.bench.loading import Loading, size_targets
from tools.bench.peers import spark
from tools.bench.peers.flink import Flink
from tools.bench.shapes import AS_IT_IS
from tools.bench.stage import Stage


def run(stage: Stage) -> Report:
    loading, topic = Loading(stage), stage.topic
    with Flink(stage.scratch / "flink") as flink:
        work = loading.skep("ingest", *topic.flags, "--until-end")
        skep, least_work, *peers = take_turns(
            stage.runs,
            *floor.beside(loading.contender("skep ingest", work), floor.consuming(topic)),
            loading.contender(
                "Spark", partial(spark.stream, stage.spark, topic, AS_IT_IS), JVM_WARM_UPS
            ),
            loading.contender("Flink", partial(flink.stream, topic, AS_IT_IS), JVM_WARM_UPS),
        )
    targets = [
        *(faster(least, skep, peer) for least, peer in zip((7.5, 5.5), peers, strict=True)),
        *(memory_within(0.25, skep, peer) for peer in peers),
        *size_targets(skep, *peers),
    ]
    return Report(loading.subject, usage_table(skep, *peers, least_work), targets)
