"""Independent processes write one table, with one of them frozen at the worst moment."""

from support import Fault, assert_offsets_never_decrease, jsonl, records, scaled


def test_a_writer_frozen_before_its_commit_loses_to_its_successor_and_reads_on(table, new_topic):
    topic = new_topic(2)
    topic.produce(records(range(100)))
    table.ingest(topic)

    topic.produce(records(range(100, 200)))
    frozen = table.start_ingest(topic, fault=Fault.before_commit("stop"))
    frozen.wait_until_stopped()
    topic.produce(records(range(200, 300)))
    assert table.ingest(topic).summary["rows"] == 200

    frozen.resume()
    frozen.wait_for_text("another writer has moved")
    assert table.ids() == list(range(300))

    topic.produce(records(range(300, 400)))
    frozen.wait_for_rows(100)
    assert frozen.terminate().summary["rows"] == 100
    assert table.ids() == list(range(400))
    assert table.staged_files() == []
    assert_offsets_never_decrease(table)


def test_a_writer_frozen_after_its_commit_has_it_finished_by_its_successor(table, topic):
    topic.produce(records(range(100)))
    frozen = table.start_ingest(topic, fault=Fault.while_publishing(table, "stop"))
    frozen.wait_until_stopped()
    topic.produce(records(range(100, 200)))
    table.ingest(topic)
    assert table.ids() == list(range(200))

    frozen.resume()
    frozen.wait_for_rows(1)
    frozen.terminate()
    assert table.ids() == list(range(200))
    assert_offsets_never_decrease(table)


def test_two_running_ingests_of_one_topic_land_each_record_once(table, new_topic):
    topic = new_topic(2)
    writers = [table.start_ingest(topic, interval="20ms") for _ in range(2)]
    total = scaled(20, 300) * 50
    for start in range(0, total, 50):
        topic.produce(records(range(start, start + 50)))
    writers[0].wait_until(
        lambda: sum(commit["rows"] for writer in writers for commit in writer.commits) >= total,
        "all was committed",
    )
    assert sum(writer.terminate().summary["rows"] for writer in writers) == total
    assert table.ids() == list(range(total))
    assert_offsets_never_decrease(table)


def test_an_append_frozen_before_its_commit_lands_after_another(skep, table, tmp_path):
    source = tmp_path / "rows.jsonl"
    source.write_text(jsonl(records(range(10))))
    frozen = skep.start("append", table.name, source, fault=Fault.before_commit("stop"))
    frozen.wait_until_stopped()
    table.append(records(range(10, 20)))
    assert table.ids() == list(range(10, 20))

    frozen.resume()
    frozen.wait(0)
    assert table.ids() == list(range(20))
