"""A job that the first release left halfway: its checkpoint, its output, and its sources with more still to read.

Run as a script with that release installed, this wrote kept-checkpoint.zip.
"""

import os
import tempfile
import zipfile
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq
import spark_histories

ARCHIVE = Path(__file__).with_name("kept-checkpoint.zip")
BUCKETS = 3
PLACE = b"file://<folder>"  # Spark's logs have whole paths


def unpack(folder):
    """Gives the job's whole history."""
    with zipfile.ZipFile(ARCHIVE) as archive:
        for name in archive.namelist():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(archive.read(name).replace(PLACE, folder.as_uri().encode()))
            if path.parent.name in ("events", "labels"):
                os.utime(path, (1e9 + int(path.stem),) * 2)
    tables = (pq.read_table(folder / name).filter(pc.field("id").is_valid()) for name in ("events", "labels"))
    return spark_histories.History(*(table.sort_by("id") for table in tables))


def pack(folder):
    """Without Hadoop's hidden checksums, which other paths would upset."""
    with zipfile.ZipFile(ARCHIVE, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(folder.rglob("[!.]*")):
            if path.is_file():
                data = path.read_bytes().replace(folder.as_uri().encode(), PLACE)
                archive.writestr(str(path.relative_to(folder)), data)


def leave_halfway(spark, folder):
    spark_histories.synthetic(1200).write(folder, event_files=2, label_files=2)
    later = {path: path.with_name(f".{path.name}") for path in folder.glob("*/0001.parquet")}
    for path, hidden in later.items():
        path.rename(hidden)
    spark_histories.run(spark, folder, buckets=BUCKETS)
    for path, hidden in later.items():
        hidden.rename(path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, spark_histories.two_executors({}) as session:
        leave_halfway(session, Path(name))
        pack(Path(name))
