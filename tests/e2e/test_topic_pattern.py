"""--topic-pattern follows topics as they come and go."""

import re
from contextlib import suppress
from urllib.request import urlopen

import pytest
from support import QUICK_GROUP, Fault, records

from tools.servers.server import HOST, free_ports
from tools.topic import Topic


@pytest.fixture
def family(topic):
    """Makes topics that are called like `topic`, with a number after a dot."""

    def create(number, lines):
        made = Topic(topic.brokers, f"{topic.name}.{number}", 2)
        made.create()
        made.produce(lines)
        made.disconnect()
        return made

    create.flags = ["--brokers", topic.brokers, "--topic-pattern", rf"{topic.name}\.\d+", "--json"]
    return create


def test_a_new_topic_is_read_from_its_beginning_and_a_deleted_one_is_dropped(
    skep, table, topic, family
):
    topic.produce(records([100]))
    first = family(1, records([101]))
    flags = [*family.flags, "--start", "latest", "--commit-interval", "100ms", *QUICK_GROUP]
    ingest = skep.start("ingest", table.name, *flags)
    ingest.wait_until(lambda: ingest.commits, "the start was recorded")
    first.produce(records([0]))
    family(2, records([1, 2]))
    ingest.wait_for_rows(3)
    first.delete()
    family(3, records([3]))
    ingest.wait_for_rows(4)
    ingest.terminate()

    family(4, records([4]))
    skep.run("ingest", table.name, *flags, "--until-end")
    assert table.ids() == list(range(5))


@pytest.mark.parametrize("ending", ["saved", "stops", "accepts"])
def test_what_was_read_of_a_deleted_topic_lands_and_the_rest_is_logged(ending, skep, table, family):
    doomed = family(1, records([1, 2]))
    family(2, [])
    address = f"{HOST}:{free_ports(1)[0]}"
    flags = [*family.flags, "--commit-interval", "1h", "--metrics", address, *QUICK_GROUP]
    if ending != "saved":
        # It never ends, so its record can be seen, but not read.
        transaction = doomed.open_transaction(records([3]))
        transaction.__enter__()
    ingest = skep.start("ingest", table.name, *flags, *["--accept-loss"] * (ending == "accepts"))

    def knows_its_lag():
        with suppress(OSError), urlopen(f"http://{address}/metrics") as page:
            return re.search(rb"^skep_lag_records\S* [1-9]$", page.read(), re.M)

    ingest.wait_until(knows_its_lag, "it had seen the records")
    doomed.delete()
    if ending == "stops":
        ingest.wait(status=1).says(doomed.name, "was deleted before", "--accept-loss")
    else:
        ingest.wait_until(lambda: ingest.outcome.stderr.count("matches") > 1, "it had gone on")
        ingest.terminate()
    assert table.ids() == [1, 2]
    assert any(commit.get("lost") for commit in table.history()) == (ending != "saved")
    told = re.search(
        rf"lost .* of topic {re.escape(doomed.name)}", skep.run("history", table.name).stdout
    )
    assert bool(told) == (ending != "saved")


def test_the_backlogs_of_topics_that_are_deleted_at_the_start_are_logged_as_lost(
    skep, table, family
):
    doomed = [family(1, records([1])), family(2, records([2]))]
    family(3, records([3]))
    ingest = skep.start("ingest", table.name, *family.flags, fault=Fault.before_commit("stop"))
    ingest.wait_until_stopped()
    for topic in doomed:
        topic.delete()
    ingest.resume()
    ingest.wait(status=1).says(*(f"{topic.name} was deleted before" for topic in doomed))
    lost = [gap["topic"] for commit in table.history() for gap in commit.get("lost", [])]
    assert sorted(lost) == [topic.name for topic in doomed]
    skep.run("ingest", table.name, *family.flags, "--until-end")
    assert table.ids() == [3]


def test_topics_that_are_deleted_right_after_the_start_are_named(skep, table, family):
    doomed = [family(1, []), family(2, [])]
    family(3, [])
    ingest = skep.start("ingest", table.name, *family.flags, "--commit-interval", "1h")
    ingest.wait_until(lambda: ingest.commits, "the start was recorded")
    for topic in doomed:
        topic.delete()
    ingest.wait_until(
        lambda: all(f"{topic.name} was deleted" in ingest.outcome.stderr for topic in doomed),
        "it had told of both",
    )
    ingest.terminate()


def test_two_workers_take_each_record_of_new_topics_once(skep, table, family):
    family(0, records([0]))
    flags = [*family.flags, "--commit-interval", "50ms", *QUICK_GROUP]
    workers = [skep.start("ingest", table.name, *flags) for _ in range(2)]
    for number in range(1, 5):
        family(number, records(range(number * 10, number * 10 + 10)))
    workers[0].wait_until(
        lambda: sum(commit["rows"] for each in workers for commit in each.commits) >= 41,
        "all topics were read",
    )
    for worker in workers:
        worker.terminate()
    assert table.ids() == [0, *range(10, 50)]


def test_flags_pass_from_a_topic_to_the_one_that_replaces_it(skep, table, family):
    flags = ["ingest", table.name, *family.flags, "--until-end"]
    skep.run(*flags, status=1).says("no topic matches")
    old = family(1, ['{"n": 1, "p": "a"}'])
    skep.run(*flags, "--column", "id=n")
    old.delete()
    family(2, ['{"n": 2, "p": "a"}'])
    skep.run(*flags)
    assert table.ids() == [1, 2]
    skep.run(*flags, "--topic", "other", status=2).says("exclude each other")
    skep.run("ingest", table.name, "--topic-pattern", "*", status=2).says("regular expression")


def test_a_start_holds_for_the_topics_that_a_new_pattern_finds(skep, table, family):
    table.ingest(family(1, records([1])))
    family(2, records([2]))
    skep.run("ingest", table.name, *family.flags, "--until-end", "--start", "latest")
    assert table.ids() == [1]
