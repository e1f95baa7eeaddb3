"""What it takes to run ingest as a service: security, metrics and patience."""

from contextlib import closing
from http.client import HTTPConnection

from http_proxy import lose_request
from prometheus_client.parser import text_string_to_metric_families
from support import records

from tools.servers.server import HOST, free_ports


def get(port, path):
    with closing(HTTPConnection(HOST, port, timeout=10)) as connection:
        connection.request("GET", path)
        reply = connection.getresponse()
        return reply.status, reply.read().decode()


def samples(port):
    families = text_string_to_metric_families(get(port, "/metrics")[1])
    return [sample for family in families for sample in family.samples]


def totals(port):
    found = {}
    for sample in samples(port):
        found[sample.name] = found.get(sample.name, 0) + sample.value
    return found


def test_tls_with_sasl_needs_the_password_and_the_authority(skep, table, kafka, topic, tmp_path):
    topic.produce(records(range(10)))
    settings = tmp_path / "kafka.conf"
    settings.write_text(
        "security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\nsasl.username=skep\n"
        f"sasl.password={kafka.password}\n"
    )
    ingest = ["ingest", table.name, "--brokers", kafka.secure_address, "--topic", topic.name]
    ingest += ["--until-end", "-F", settings]
    trust = ["-X", f"ssl.ca.location={kafka.certificate.path}"]
    untrusted = skep.start(*ingest)
    refused = skep.run(*ingest, *trust, "-X", "sasl.password=mistyped", status=1)
    assert "mistyped" not in refused.says("uthentication").stderr
    untrusted.wait(1).says("certificate")

    skep.run(*ingest, *trust)
    assert table.ids() == list(range(10))
    assert topic.group_offsets(table.group) == {0: 10}


def test_metrics_count_what_was_committed_and_what_waits(skep, new_topic):
    table, topic = skep.ids_table(), new_topic(2)
    (port,) = free_ports(1)
    flags = ["--metrics", f"{HOST}:{port}", "--bad-records", "reject", "--commit-size", "100KiB"]
    ingest = table.start_ingest(topic, *flags, interval="1h")
    ingest.wait_until(lambda: ingest.commits, "it started")
    topic.produce([*records(range(9)), "{", None])
    ingest.wait_until(lambda: totals(port).get("skep_lag_records") == 11, "the lag showed")
    lags = [each.labels for each in samples(port) if each.name == "skep_lag_records"]
    assert {(each["topic"], each["partition"]) for each in lags} == {(topic.name, p) for p in "01"}

    topic.produce([*records([9], "x"), records([10])[0] + " " * 200_000], partition=0)
    ingest.wait_for_rows(11)
    ingest.wait_until(lambda: totals(port)["skep_lag_records"] == 0, "the lag ended")
    found = totals(port)
    counted = ["rows", "rejects", "tombstones", "late_rows", "files_added"]
    assert [found[f"skep_{name}_total"] for name in counted] == [11, 1, 1, 0, len(table.files())]
    assert found["skep_commit_seconds_count"] >= 1
    assert found["process_resident_memory_bytes"] > 1 << 20
    assert get(port, "/health")[0] == 200
    table.ingest(topic, "--metrics", f"{HOST}:{port}", status=1).says(str(port))


def test_an_outage_of_the_storage_is_waited_out_and_shows_in_the_health_check(remote, topic):
    table = remote.create()
    remote.give_up_quickly()
    (port,) = free_ports(1)
    ingest = table.start_ingest(topic, "--metrics", f"{HOST}:{port}")
    topic.produce(records(range(10)))
    ingest.wait_for_rows(10)
    unharmed, remote.proxy.action = remote.proxy.action, lose_request
    topic.produce(records(range(10, 20)))
    ingest.wait_until(lambda: get(port, "/health")[0] == 503, "it was unhealthy")
    topic.produce(records(range(20, 25)))
    ingest.wait_until(lambda: totals(port).get("skep_lag_records") == 15, "the lag showed")
    remote.proxy.action = unharmed
    ingest.wait_until(lambda: get(port, "/health")[0] == 200, "it was healthy")
    ingest.wait_until(lambda: totals(port)["skep_lag_records"] == 0, "the lag ended")
    ingest.terminate().says("retrying", "answers again")
    assert table.ids() == list(range(25))
