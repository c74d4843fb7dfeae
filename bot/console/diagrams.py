"""Lays out the boxes of a flow and the bars of a chart. The templates draw them as SVG."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from ...agents import END, START, Flow
from ...memory.records.daily_stats import DAY
from ..admin.run_trace import Trace

BOX_WIDTH = 116
BOX_HEIGHT = 32
COLUMN = 132
ROW = 60
CHART_HEIGHT = 90

Point = tuple[float, float]


def _rows(flow: Flow) -> dict[str, int]:
    """Give each node a row below all the nodes that lead to it, ignoring the edges that loop back."""
    finished: list[str] = []
    seen: set[str] = set()

    def walk(name: str) -> None:
        seen.add(name)
        for edge in flow.edges_from(name):
            if edge.target not in seen and edge.target != END:
                walk(edge.target)
        finished.append(name)

    walk(START)
    rows: dict[str, int] = {}
    for name in reversed(finished):
        above = [rows[edge.source] for edge in flow.edges if edge.target == name and edge.source in rows]
        rows[name] = max(above) + 1 if above else 0
    return rows


def of_flow(flow: Flow, trace: Trace | None) -> dict[str, Any]:
    """Lay out a flow as boxes and lines. With a trace, mark the path that the run took, and where it waits."""
    rows = _rows(flow)
    steps = trace.steps if trace else []
    widths = Counter(rows.values())
    filled = Counter[int]()
    width = max(widths.values()) * COLUMN + 60
    centres = dict[str, Point]()
    for name, row in rows.items():
        x = width / 2 + (filled[row] - (widths[row] - 1) / 2) * COLUMN
        y = row * ROW + BOX_HEIGHT / 2 + 4
        centres[name] = (x, y)
        filled[row] += 1
    states = {step.name: "taken" for step in steps}
    if trace:
        states |= dict.fromkeys(trace.waits_at, "waiting")
    followed = {(step.name, target) for step in steps for target in step.to}
    pairs = dict.fromkeys((edge.source, edge.target) for edge in flow.edges if edge.target != END)
    return {
        "width": width,
        "height": max(rows.values()) * ROW + BOX_HEIGHT + 8,
        "boxes": [
            {"name": name, "x": x - BOX_WIDTH / 2, "y": y - BOX_HEIGHT / 2, "state": states.get(name, "")}
            for name, (x, y) in centres.items()
        ],
        "lines": [
            {
                "path": _curve(centres[source], centres[target], centres.values(), width / 2),
                "is_taken": (source, target) in followed,
            }
            for source, target in sorted(pairs, key=followed.__contains__)
        ],
    }


def _curve(start: Point, end: Point, boxes: Collection[Point], middle: float) -> str:
    """Return the SVG path of an edge between the centres of two boxes."""
    x1, y1 = start
    x2, y2 = end
    half = BOX_HEIGHT / 2
    if y2 - y1 == ROW:
        return f"M{x1},{y1 + half} C{x1},{y1 + ROW / 2} {x2},{y2 - ROW / 2} {x2},{y2 - half}"
    # Any other edge goes around the boxes in between, along the space between the rows.
    side = -1 if x1 + x2 < 2 * middle else 1
    passed = [x for x, y in boxes if y1 < y < y2 or y2 <= y <= y1]
    detour_x = side * (max(side * x for x in passed) + BOX_WIDTH / 2 + min(8 + abs(y2 - y1) / 20, 34))
    out = x1 + side * 24
    back = x2 + side * 24
    return f"M{out},{y1 + half} v8 H{detour_x} V{y2 - half - 8} H{back} v8"


@dataclass(frozen=True)
class Chart:
    """A bar chart with a bar for each day. `total` is the figure for all days, and `top` that of the tallest bar."""

    title: str
    total: str
    top: str
    bars: list[dict[str, Any]]


def chart(
    title: str,
    days: Mapping[int, Counter[str]],
    measure: Callable[[Counter[str]], float],
    shown: Callable[[float], str],
) -> Chart:
    """Build a chart of daily counts. `measure` makes a value from counts, and `shown` formats a value."""
    values = {day: measure(counts) for day, counts in days.items()}
    top = max(values.values())
    bars = [
        {
            "day": f"{datetime.fromtimestamp(day * DAY, UTC):%-d %b}",
            "text": shown(value),
            "height": round(value / (top or 1) * CHART_HEIGHT, 1),
        }
        for day, value in values.items()
    ]
    if not top:
        return Chart(title, "0", "", bars)
    total = measure(sum(days.values(), Counter[str]()))
    return Chart(title, shown(total), shown(top), bars)
