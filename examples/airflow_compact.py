"""A nightly compaction of the warehouse, for Airflow 3."""

from datetime import UTC, datetime, timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG(
    "skep_compact",
    schedule="30 2 * * *",
    start_date=datetime(2026, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
):
    # A retry goes on where the last try stopped. The task's XCom is the summary, as JSON.
    BashOperator(
        task_id="compact",
        bash_command="/opt/skep/bin/skep compact --all --budget 500GiB --for 2h --json",
        env={"HADOOP_CONF_DIR": "/etc/hadoop/conf", "HIVE_CONF_DIR": "/etc/hive/conf"},
        append_env=True,
        execution_timeout=timedelta(hours=3),
        retries=1,
    )
