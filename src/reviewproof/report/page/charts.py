"""Where the marks of the page's charts go."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from reviewproof.report import words
from reviewproof.report.schema import Figures, FixerGroup, Rate, Report
from reviewproof.report.sections import label
from reviewproof.util.text import clipped

# The plot's edges within a view of 360 by 250.
LEFT, RIGHT, TOP, BOTTOM = 42, 342, 14, 208
_LETTER, _LINE = 6.4, 13  # a label's size

_AXES: dict[str, Callable[[Figures], float | None]] = {
    "findings per case": lambda line: line.findings_per_case,
    "dollars per review": lambda line: line.dollars_per_review,
}

_CONTROLS: dict[str | None, str] = {
    "human": "the fixer, told the answers",
    "generic": "the fixer alone",
    "none": "no fix",
}

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Bar:
    name: str
    value: float
    interval: tuple[float, float]
    ranked: bool


@dataclass(frozen=True)
class BarChart:
    title: str
    bars: Sequence[Bar]
    ticks: Sequence[float]


@dataclass(frozen=True)
class Point:
    label: str
    description: str
    x: float
    y: float
    low: float
    high: float
    label_x: float
    label_y: float


@dataclass(frozen=True)
class Scatter:
    about: str
    axis: str
    x_ticks: Mapping[str, float]
    y_ticks: Mapping[str, float]
    points: Sequence[Point]


def ticks(highest: float) -> list[float]:
    """Round values from 0 to at least `highest`, in at most five steps."""
    unit = 10.0 ** math.floor(math.log10(highest / 5))
    step = next(unit * n for n in (1, 2, 5, 10) if unit * n * 5 >= highest - 1e-12)
    return [round(step * n, 12) for n in range(math.ceil(highest / step - 1e-9) + 1)]


def bar_charts(report: Report) -> list[BarChart]:
    """One for each fixer and source; or, where nothing was executed, for each scorer."""
    charts = {_title(report, group): [*_bars(report, group)] for group in report.groups}
    if not any(charts.values()):
        charts = {
            f"F1 under {r.judge}" if r.measure == "F1" else r.scorer: [
                Bar(name, own.value, own.interval, True) for name, own in r.reviewers.items()
            ]
            for r in report.main_rankings
        }
    ends = [bar.interval[1] for bars in charts.values() for bar in bars]
    return [BarChart(title, bars, ticks(max(ends))) for title, bars in charts.items() if bars]


def _title(report: Report, group: FixerGroup) -> str:
    several = len({other.fixer for other in report.groups}) > 1
    return (
        words.PROBLEMS[group.source][1].capitalize() + f", with the fixer {group.fixer}" * several
    )


def _bars(report: Report, group: FixerGroup) -> Iterator[Bar]:
    for name in group.entrants:
        rate, line = report.rate_in(group, name), report.entrants[name]
        if rate.interval:
            shown = _CONTROLS.get(line.control) or label(name, line)
            yield Bar(shown, rate.pass_rate or 0, rate.interval, name in group.ranked)


def scatters(report: Report) -> list[Scatter]:
    """Of the largest group's ranked reviewers: a plot invites comparison, so the rest stay out."""
    found = []
    for group in sorted(report.groups, key=lambda group: -group.oracles)[:1]:
        lines = {name: report.reviewers[name] for name in group.ranked}
        for axis, read in _AXES.items():
            values = {n: value for n, line in lines.items() if (value := read(line)) is not None}
            if len(values) > 1 and any(values.values()):
                rates = {name: report.rate_in(group, name) for name in values}
                found.append(_scatter(_title(report, group), axis, values, rates))
    return found


def _scatter(
    about: str, axis: str, values: Mapping[str, float], caught: Mapping[str, Rate]
) -> Scatter:
    rates = {n: (rate.pass_rate or 0, *(rate.interval or (0, 1))) for n, rate in caught.items()}
    across, up = ticks(max(values.values())), ticks(max(high for *_, high in rates.values()))

    def x(value: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * value / across[-1], 1)

    def y(rate: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * rate / up[-1], 1)

    marks = {name: (x(value), y(rates[name][0])) for name, value in values.items()}
    taken: list[Box] = [(mx - 5, my - 5, mx + 5, my + 5) for mx, my in marks.values()]
    ranges = [(mx - 1, y(rates[n][2]), mx + 1, y(rates[n][1])) for n, (mx, _) in marks.items()]
    points = []
    for name, mark in marks.items():
        rate, low, high = rates[name]
        text = clipped(name, 22)
        taken.append(box := _free_box(*mark, len(text) * _LETTER, taken, ranges))
        description = f"{name}: {words.percent(rate)} at {values[name]:.3g} {axis}"
        points.append(Point(text, description, *mark, y(low), y(high), box[0], box[3] - 3))
    x_ticks, y_ticks = {f"{v:g}": x(v) for v in across}, {f"{v:.0%}": y(v) for v in up}
    return Scatter(about, axis, x_ticks, y_ticks, points)


def _free_box(x: float, y: float, width: float, taken: Sequence[Box], lines: Sequence[Box]) -> Box:
    """The free place for a label that is nearest to its mark, on the side with fewer lines."""
    boxes = [
        (round(left, 1), round(top, 1), left + width, top + _LINE)
        for shift in sorted(range(-16, 17), key=abs)
        for left in (x + 8, x - 8 - width)
        for top in [y - _LINE / 2 + shift * _LINE / 2]
        if left >= LEFT and left + width <= RIGHT + 16 and 0 <= top <= BOTTOM - _LINE
    ]
    free = [box for box in boxes if not any(_overlap(box, t) for t in taken)] or boxes
    return min(free[:2], key=lambda box: sum(_overlap(box, line) for line in lines))


def _overlap(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
