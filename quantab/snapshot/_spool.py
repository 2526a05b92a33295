"""A long run of bytes that waits on disk, since a snapshot begins with the lengths of all its runs."""

import tempfile
from collections.abc import Iterator
from io import FileIO

_PIECE_BYTES = 1 << 21


def nameless_file(folder: str) -> FileIO:
    """It goes when it is closed, or when the process dies."""
    return tempfile.TemporaryFile(buffering=0, dir=folder)


class Spool:
    def __init__(self, folder: str) -> None:
        self._file, self._size = nameless_file(folder), 0

    def write(self, data: memoryview) -> None:
        done = 0
        while done < len(data):
            with data[done:] as rest:
                done += self._file.write(rest)
        self._size += done

    def __len__(self) -> int:
        return self._size

    def pieces(self) -> Iterator[memoryview]:
        """Give the bytes, once. Each piece is good until the next."""
        room = memoryview(bytearray(min(self._size, _PIECE_BYTES)))
        self._file.seek(0)
        while size := self._file.readinto(room):
            yield room[:size]
        self.close()  # before the snapshot is flushed, so that these bytes need never reach the disk

    def close(self) -> None:
        self._file.close()
