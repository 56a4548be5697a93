"""Optimal one-to-one matching."""

import math
from collections.abc import Sequence

Gains = Sequence[Sequence[float]]


def best_pairs(gains: Gains) -> list[tuple[int, int]]:
    """The (row, column) pairs of greatest total gain, each row and column in at most one.

    Gains are 0 or more, and pairs that gain nothing are left out.
    """
    rows = [row for row, values in enumerate(gains) if any(values)]
    columns = [column for column, values in enumerate(zip(*gains, strict=True)) if any(values)]
    if len(rows) <= len(columns):
        found = _assign([[gains[row][column] for column in columns] for row in rows])
    else:
        flipped = _assign([[gains[row][column] for row in rows] for column in columns])
        found = [(row, column) for column, row in flipped]
    pairs = ((rows[row], columns[column]) for row, column in found)
    return sorted((row, column) for row, column in pairs if gains[row][column])


def _assign(gains: Gains) -> list[tuple[int, int]]:
    """The Hungarian method, for no more rows than columns: rows squared times columns steps."""
    width = len(gains[0]) if gains else 0
    row_prices, prices = [0.0] * len(gains), [0.0] * (width + 1)
    owners = [-1] * (width + 1)  # the spare last column holds the row that is being placed
    for new_row in range(len(gains)):
        owners[column := width] = new_row
        slack, came_from = [math.inf] * width, [width] * width
        visited, waiting = [], list(range(width))
        while (row := owners[column]) >= 0:
            visited.append(column)
            for other in waiting:
                if (cost := -gains[row][other] - row_prices[row] - prices[other]) < slack[other]:
                    slack[other], came_from[other] = cost, column
            column = min(waiting, key=slack.__getitem__)
            step = slack[column]
            for other in visited:
                row_prices[owners[other]] += step
                prices[other] -= step
            waiting.remove(column)
            for other in waiting:
                slack[other] -= step
        while column != width:
            owners[column] = owners[came_from[column]]
            column = came_from[column]
    return [(row, column) for column, row in enumerate(owners[:width]) if row >= 0]
