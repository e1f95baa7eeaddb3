"""Bad records are set aside, each once, and every offset is accounted for."""

import base64
import signal

import pytest
from support import Fault, records

REJECT = ["--bad-records", "reject"]
BAD = {10: b'{"id": 10, "p": "p', 40: b'{"id": "abc", "p": "p1"}', 70: b'{"id": 70, "p": "\xff"}'}


def value_of(reject):
    text = reject.get("value")
    return base64.b64decode(reject["value_base64"]) if text is None else text.encode()


@pytest.mark.parametrize("moment", ["before the commit", "rejects", "rows"])
def test_each_bad_record_is_kept_once_through_a_crash(moment, table, topic):
    table.ingest(topic)
    topic.produce(BAD.get(offset, line) for offset, line in enumerate(records(range(100))))
    fault = {
        "before the commit": Fault.before_commit("kill"),
        "rejects": Fault("renameat2", "/rejects/", "kill"),
        "rows": Fault.while_publishing(table, "kill", 2),
    }[moment]
    table.ingest(topic, *REJECT, status=-signal.SIGKILL, fault=fault)
    table.ingest(topic, *REJECT)

    assert table.ids() == [i for i in range(100) if i not in BAD]
    rejects = table.rejects()
    assert [(each["offset"], value_of(each)) for each in rejects] == list(BAD.items())
    assert {(each["topic"], each["partition"]) for each in rejects} == {(topic.name, 0)}
    assert "abc" in rejects[1]["reason"] and "UTF-8" in rejects[2]["reason"]


def test_history_accounts_for_every_offset(table, topic):
    topic.produce([*records(range(5)), None, "{", None])
    topic.produce_in_transaction(records([100, 101]), commit=False)
    topic.produce_in_transaction(records([5]), commit=True)
    topic.wait_for_transactions()
    table.ingest(topic, *REJECT)

    kinds = ["rows", "rejects", "tombstones", "empty_offsets"]
    assert [sum(each[kind] for each in table.history()) for kind in kinds] == [6, 1, 2, 4]
    assert table.positions() == {0: 13}


def test_too_many_rejects_stop_ingest_with_nothing_skipped(table, topic):
    topic.produce([*records(range(500)), *["not JSON"] * 500])
    table.ingest(topic, *REJECT, status=1).says("500 of 1,000", "--max-reject-rate")
    assert (table.ids(), table.rejects(), table.positions()) == ([], [], {0: 0})

    assert table.ingest(topic, *REJECT, "--max-reject-rate", "50%").summary["rejects"] == 500
    assert table.ids() == list(range(500))


def test_a_batch_of_only_rejects_moves_on(table, topic):
    topic.produce(["{"])
    table.ingest(topic, status=1).says("--bad-records reject")
    table.ingest(topic, *REJECT)
    assert (table.files(), len(table.rejects()), table.positions()) == ([], 1, {0: 1})


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.jsonl", '{"id":1,"p":"a"}\n{"id":"x","p":"a"}\n{"id":2,"p":"a"}\n', 2),
        ("a.csv", "id,p\n1,a\nx,a\n2,a\n", 3),
    ],
)
def test_append_sets_bad_lines_aside(name, text, line, table, tmp_path):
    (tmp_path / name).write_text(text)
    assert table.run("append", tmp_path / name, *REJECT).summary["rejects"] == 1
    assert table.ids() == [1, 2]
    (reject,) = table.rejects()
    assert reject["value"].strip() == text.splitlines()[line - 1]
    assert name in reject["at"] and str(line) in reject["at"].rpartition(name)[2]


def test_rejects_land_on_remote_storage(remote, topic):
    table = remote.create()
    topic.produce([*records(range(3)), "{"])
    table.ingest(topic, *REJECT)
    assert table.ids() == [0, 1, 2]
    assert [each["value"] for each in table.rejects()] == ["{"]


def test_a_misspelt_flag_sets_no_record_aside(skep, topic):
    table = skep.create("(id BIGINT, time TIMESTAMP) PARTITIONED BY (dt STRING)")
    topic.produce(['{"id": 1, "time": "2024-03-01T10:00:00Z"}'])
    flags = ["--bad-records", "reject", "--derive"]
    table.ingest(topic, *flags, "dt={tine:yyyy}", status=1).says('did you mean "time"')
    table.ingest(topic, *flags, "dt={time:yyyy}")
    assert (table.ids(), table.rejects()) == ([1], [])
