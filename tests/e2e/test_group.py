"""Workers share topics as a consumer group, and the table's log alone says where they stand."""

import signal
import time

from support import assert_offsets_never_decrease, records, scaled

from tools.processes import wait_until


def test_workers_share_the_partitions_and_the_group_follows_the_log(table, new_topic):
    topic = new_topic(4)
    workers = [table.start_ingest(topic) for _ in range(2)]
    for worker in workers:
        worker.wait_for_text("reads 2 of 4")
    topic.produce(records(range(400)))
    for worker in workers:
        worker.wait_for_rows(200)
    reached = dict.fromkeys(range(4), 100)
    wait_until(lambda: topic.group_offsets(table.group) == reached, "the group to follow")

    assert workers[0].terminate().summary["rows"] == 200
    topic.produce(records(range(400, 800)))
    workers[1].wait_for_rows(600)
    workers[1].terminate()
    assert table.ids() == list(range(800))
    assert topic.group_offsets(table.group) == table.positions()


def test_ingest_resumes_from_the_log_whatever_became_of_files_and_group(hive, topic):
    table = hive.create("(id BIGINT) PARTITIONED BY (p STRING) STORED AS PARQUET")
    for start in (0, 500):
        topic.produce(records(range(start, start + 500)))
        table.ingest(topic)
    assert table.run("compact", "--min-age", "0s").summary["files_removed"] == 6
    hive.spark.sql(f"ALTER TABLE {table.name} DROP PARTITION (p = 'p0')")
    assert topic.group_offsets(table.group) == {0: 1000}
    topic.delete_group(table.group)

    topic.produce(records(range(1000, 2000)))
    (consumed,) = table.ingest(topic).summary["consumed"]
    assert (consumed["from"], consumed["to"]) == (1000, 2000)
    hive.expect(table, [i for i in range(2000) if i >= 1000 or i % 3])


def test_two_tables_each_get_every_record_and_cannot_share_a_group(skep, new_topic):
    topic, tables = new_topic(2), [skep.ids_table(name) for name in "ab"]
    workers = [table.start_ingest(topic) for table in tables]
    topic.produce(records(range(100)))
    for worker, table in zip(workers, tables, strict=True):
        worker.wait_for_rows(100)
        worker.terminate()
        assert table.ids() == list(range(100))

    group = ["--group", f"of-{topic.name}"]
    first = tables[0].start_ingest(topic, *group)
    topic.produce(records(range(100, 200)))
    first.wait_for_rows(100)
    wait_until(lambda: topic.group_offsets(group[1]), "the group to have offsets")
    tables[1].ingest(topic, *group, status=1).says(group[1], "another table")
    first.terminate()
    tables[1].ingest(topic, *group, status=1).says(group[1], "another table")
    assert [len(table.ids()) for table in tables] == [200, 100]


def test_a_table_can_start_where_another_tool_stopped(table, new_topic):
    topic = new_topic(2)
    topic.produce(records(range(20)))
    group = f"before-{topic.name}"
    table.ingest(topic, "--start-from-group", group, status=1).says(group)
    topic.set_group_offsets(group, {0: 4, 1: 4})
    table.ingest(topic, "--group", group, status=1).says("--start-from-group")

    for rows in (12, 0):
        assert table.ingest(topic, "--start-from-group", group).summary["rows"] == rows
    assert table.ids() == list(range(8, 20))
    assert topic.group_offsets(group) == {0: 4, 1: 4}


def test_three_workers_and_a_compactor_land_each_record_once_through_faults(
    skep, table, kafka, new_topic, rng
):
    total, rounds = scaled((120_000, 6), (5_000_000, 30))
    topic, frozen = new_topic(6), {}
    workers = [table.start_ingest(topic, interval="200ms") for _ in range(3)]
    faults = [["kill", "freeze", "join"][number % 3] for number in range(rounds)]
    rng.shuffle(faults)

    for number, fault in enumerate(faults):
        ids = range(total * number // rounds, total * (number + 1) // rounds)
        compactor = skep.start("compact", table.name, "--min-age", "0s", "--json")
        topic.produce(records(ids[: len(ids) // 2]))
        time.sleep(rng.uniform(0, 0.5))
        victim = rng.choice([worker for worker in workers if worker not in frozen])
        if fault == "freeze":
            victim.process.send_signal(signal.SIGSTOP)
            frozen[victim] = number + rng.randint(0, 1)
        else:
            workers.append(table.start_ingest(topic, interval="200ms"))
            victim.kill() if fault == "kill" else victim.terminate()
            workers.remove(victim)
        topic.produce(records(ids[len(ids) // 2 :]))
        if number == rounds // 2:
            topic.disconnect()
            kafka.stop()
            kafka.start()
        time.sleep(rng.uniform(1, 3))
        for worker in [worker for worker, until in frozen.items() if until <= number]:
            del frozen[worker]
            worker.resume()
        assert compactor.wait(None).status in (0, 3), compactor.outcome

    for worker in frozen:
        worker.resume()
    workers[0].wait_until(lambda: sum(table.positions().values()) == total, "all was committed")
    for worker in workers:
        worker.terminate()
    table.recover()
    assert table.query("count(*), count(DISTINCT id), max(id)") == [(total, total, total - 1)]
    assert_offsets_never_decrease(table)
    assert any(each["operation"] == "compact" for each in table.history())
