"""Tests that start a Spark of their own."""

import contextlib
import os
import subprocess
import sys
import time
from pathlib import Path

import local_spark
import spark_histories
from spark_histories import PATIENCE

ROOT = Path(__file__).parents[2]


@contextlib.contextmanager
def started(script, folder, *arguments):
    """A script's process. When the block ends, it and all that it started get SIGKILL."""
    environment = os.environ | local_spark.ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(sys.path)}
    environment["JAVA_TOOL_OPTIONS"] = f"-Djava.io.tmpdir={folder}"  # a killed JVM cannot tidy up
    with subprocess.Popen([sys.executable, script, *arguments], cwd=folder, env=environment) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                local_spark.kill(local_spark.family(process.pid))


def test_a_killed_job_resumes_with_no_gap_or_duplicate(tmp_path):
    data = os.environ.get("QUANTAB_DATA")
    history = spark_histories.flights(Path(data)) if data else spark_histories.synthetic()
    history.write(tmp_path, event_files=4, label_files=7)  # events are read long before their labels
    checkpoint, deadline = tmp_path / "checkpoint", time.monotonic() + PATIENCE
    with started(spark_histories.__file__, tmp_path, tmp_path, "4") as job:
        # The worst moment: a task has saved the state of the fifth batch, which is not yet committed, and no
        # event is left to be read again. The job waits there.
        while not any(checkpoint.glob("state/0/*/5.delta")):
            assert job.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.02)
    assert (checkpoint / "commits" / "3").exists()
    assert not (checkpoint / "commits" / "4").exists()
    with spark_histories.two_executors({}) as spark:
        assert 0 < spark.read.parquet(str(tmp_path / "output")).count() < len(history.events)
        history.check(spark_histories.run(spark, tmp_path)[0])


def test_the_example_runs(tmp_path, capfd):
    with started(ROOT / "examples" / "spark_job.py", tmp_path) as job:
        assert job.wait(PATIENCE) == 0
    assert "20,000 predictions, of which 0 differ from evaluate's" in capfd.readouterr().out
