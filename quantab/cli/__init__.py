"""The `quantab` command. Each subcommand is imported when it is asked for, with the libraries that it needs."""

import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence

from quantab.cli import arguments
from quantab.cli.messages import UsageError, tell
from quantab.snapshot import SnapshotError

EXTRAS = {
    **dict.fromkeys(("arff", "dateutil", "matplotlib", "pyarrow", "python_calamine", "rich"), "cli"),
    **dict.fromkeys(("httptools", "msgspec", "prometheus_client", "uvicorn"), "serve"),
}
MISTAKE, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        _prepare_process()
    try:
        options = arguments.build_parser().parse_args(argv)
        module = importlib.import_module(options.module)
        if argv is None:
            gc.freeze()  # the libraries stay to the end, so no collection need walk them, not even the one at exit
            gc.enable()
        module.command(options)
        sys.stdout.flush()
    except (UsageError, SnapshotError) as error:
        return _fail(str(error))
    except ModuleNotFoundError as error:
        library = (error.name or "").partition(".")[0]
        if library not in EXTRAS:
            raise
        return _fail(
            f"this command needs {library}, which comes with the {EXTRAS[library]} extra; "
            f'install it from your copy of the source: pip install "path/to/quantab[{EXTRAS[library]}]"'
        )
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again as it exits
        return PIPE_CLOSED
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def _fail(message: str) -> int:
    tell(f"quantab: {message}")
    return MISTAKE


class _WithoutPandas:
    """Arrow imports pandas wherever it is installed, which makes a run on 45,000 rows take half as long again."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("the command line does without pandas", name=name)


def _prepare_process() -> None:
    gc.disable()  # until the libraries are imported
    sys.meta_path.insert(0, _WithoutPandas())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
