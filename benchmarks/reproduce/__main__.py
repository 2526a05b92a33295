"""Redraws the figures of docs/experiments.md, and prints its tables and the pool's of docs/accuracy.md."""

import argparse
import os
import sys
from pathlib import Path

from reproduce import processes, recurring, temperatures, tweets
from reproduce.sweeps import METHODS
from reproduce.tables import markdown

PARTS = ("processes", "temperatures", "tweets", "recurring")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m reproduce", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--figures", type=Path, default=Path(__file__).parents[2] / "docs/figures", metavar="FOLDER")
    parser.add_argument("--seed", type=int, default=0, help="of the synthetic processes")
    options = parser.parse_args()
    data = Path(os.environ["QUANTAB_DATA"]) if os.environ.get("QUANTAB_DATA") else None
    if data is None:
        print("QUANTAB_DATA is not set, so the real streams are left out; see docs/data.md", file=sys.stderr)
    elif not data.is_dir():
        parser.error(f"QUANTAB_DATA is not a folder: {data}")
    options.figures.mkdir(parents=True, exist_ok=True)

    runs = {"processes": lambda: processes.run(options.figures, options.seed)}
    if data:
        runs["temperatures"] = lambda: temperatures.run(options.figures, data)
        runs["tweets"] = lambda: tweets.run(options.figures, data)
    peaks, verdicts = [], []
    for part, run in runs.items():
        if part in options.only:
            print(f"running the {part}", file=sys.stderr)
            results, claims = run()
            peaks += [[name, *result.summary()] for name, result in results.items()]
            verdicts += [[c.figure, c.words, "held" if c.held else "**not held**", c.evidence] for c in claims]
    if peaks:
        print(markdown("The paper's claims", ["figure", "claim", "verdict", "measured"], verdicts))
        print(markdown("Peak accuracy, and its rate", ["stream", *METHODS, "`AutoClassifier`"], peaks))
    if "recurring" in options.only:
        print("running the recurring concepts", file=sys.stderr)
        print(*(recurring.real_tables(data) if data else []), *recurring.synthetic_tables(), sep="\n")


if __name__ == "__main__":
    main()
