"""Tables as the manual has them."""

from typing import Any

import numpy as np


def show(title: str, rows: dict[str, dict[str, Any]], mean: bool = True, digits: int = 3) -> None:
    columns = list(next(iter(rows.values())))
    if mean:
        means = {column: np.mean([row[column] for row in rows.values()]) for column in columns}
        rows = rows | {"**mean**": means | dict.fromkeys({"delay"} & set(columns), "")}
    print(f"\n{title}\n\n| stream | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, row in rows.items():
        cells = [f"{value:.{digits}f}" if isinstance(value, float) else str(value) for value in row.values()]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
