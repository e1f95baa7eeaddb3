"""A table of many partitions. They slow the metastore down for good, so this file sorts last."""

from support import records, scaled
from test_metastore import PARTITIONED


def test_many_partitions_go_in_batches_and_one_is_read_alone(hive):
    count = scaled(700, 10_000)
    table = hive.create(PARTITIONED)
    hive.proxy.reset()
    running = hive.skep.start(
        "append", table.name, hive.skep.input_file(records([i], f"v{i}")[0] for i in range(count))
    )
    running.process.wait(timeout=900)
    running.wait(0)
    assert len(hive.proxy.calls) < 30 + count / 50
    assert hive.spark.sql(f"SHOW PARTITIONS {table.name}").num_rows == count

    source = hive.skep.input_file(records([0], "v7"))
    for command in (["append", source], ["overwrite", source], ["compact", "--where", "p=v7"]):
        hive.proxy.reset()
        table.run(*command)
        names = hive.proxy.calls.count("get_partition_names")
        assert names == (command[0] == "compact")
        assert hive.proxy.reply_bytes < 20_000 + names * count * 12
