"""A Spark on this machine alone, and files for it to read as a stream. The benchmark and tests/spark share it."""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark import SparkContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

import quantab

ENVIRONMENT = {
    "SPARK_LOCAL_IP": "127.0.0.1",
    "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
    "PYSPARK_PYTHON": sys.executable,
    "PYTHONPATH": str(Path(quantab.__file__).parents[1]),
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "ERROR",
    "spark.sql.shuffle.partitions": "2",
    # A busy machine must not be taken for a dead one.
    "spark.network.timeout": "600s",
    "spark.worker.timeout": "600",
    "spark.python.authenticate.socketTimeout": "600s",
}


@contextlib.contextmanager
def session(master: str, settings: dict[str, str] | None = None) -> Iterator[SparkSession]:
    """A session whose processes all end with it."""
    os.environ.update(ENVIRONMENT)
    spark = SparkSession.builder.master(master).config(map=SETTINGS | (settings or {})).getOrCreate()
    try:
        yield spark
    finally:
        processes = family(SparkContext._gateway.proc.pid)
        try:
            spark.stop()
            SparkContext._gateway.shutdown()
            SparkContext._gateway.proc.stdin.close()  # the JVM then removes its temporary files and exits
            psutil.wait_procs(processes[:1], timeout=30)
        finally:
            SparkContext._gateway = SparkContext._jvm = None
            kill(processes)


def family(pid: int) -> list[psutil.Process]:
    """A process and its descendants. Spark's Python workers leave its process group, so that would not do."""
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(processes, timeout=5)


def write_batches(folder: Path, tables: Iterable[pa.Table]) -> None:
    """Add one file for each micro-batch. Spark reads them in the order of their times of modification."""
    folder.mkdir(exist_ok=True)
    for number, table in enumerate(tables, len(list(folder.iterdir()))):
        path = folder / f"{number:04}.parquet"
        pq.write_table(table, path)
        os.utime(path, (1e9 + number, 1e9 + number))


def read_batches(spark: SparkSession, folder: Path) -> DataFrame:
    schema = from_arrow_schema(pq.read_schema(folder / "0000.parquet"), prefer_timestamp_ntz=True)
    return spark.readStream.schema(schema).option("maxFilesPerTrigger", 1).parquet(str(folder))
