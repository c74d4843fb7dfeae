"""Writes a report as text for the chat, or as CSV."""

import csv
import io
from collections.abc import Sequence

from ..formatting import as_cell, as_date_cell, clock, duration, shortened, visible
from .figures import ALL, Figures, Group, Report, median, percentile_90
from .gaps import Gap

MOST_OF_A_KIND = 15  # channels, accounts or members in the text

LABELS = {
    "conversations": "Conversations",
    "solved_confirmed": "  solved by the bot, confirmed",
    "solved_assumed": "  solved by the bot, assumed",
    "handed_over": "  handed over",
    "unsolved": "  not solved",
    "waiting": "  waiting for an approval or a reply",
    "first_response_median_seconds": "First response, median",
    "first_response_p90_seconds": "First response, 90th percentile",
    "resolved": "Resolved by staff",
    "resolve_median_seconds": "Time to resolve, median",
    "resolve_p90_seconds": "Time to resolve, 90th percentile",
    "backlog": "Backlog at the end",
    "rated_good": "Rated good",
    "rated_bad": "Rated bad",
}


def _values(figures: Figures) -> dict[str, float | None]:
    return {
        "conversations": figures.conversations,
        "solved_confirmed": figures.endings["confirmed"],
        "solved_assumed": figures.endings["assumed"],
        "handed_over": figures.endings["handed over"],
        "unsolved": figures.endings["unsolved"],
        "waiting": figures.endings["waiting"],
        "first_response_median_seconds": median(figures.first_responses),
        "first_response_p90_seconds": percentile_90(figures.first_responses),
        "resolved": len(figures.times_to_resolve),
        "resolve_median_seconds": median(figures.times_to_resolve),
        "resolve_p90_seconds": percentile_90(figures.times_to_resolve),
        "backlog": figures.backlog,
        "rated_good": figures.ratings[True],
        "rated_bad": figures.ratings[False],
    }


def in_words(figures: Figures) -> dict[str, str]:
    words: dict[str, str] = {}
    for name, value in _values(figures).items():
        if value is None:
            words[name] = "none"
        else:
            words[name] = duration(value) if name.endswith("_seconds") else f"{value:,}"
    return words


def as_text(report: Report) -> str:
    now, before = map(in_words, report.of(ALL))
    lines = [f"Report from {clock(report.start)} to {clock(report.end)}. The period before is in brackets."]
    lines += [f"{label}: {now[name]} ({before[name]})" for name, label in LABELS.items()]
    for kind in ("channel", "account", "member"):
        groups = [group for group in report.groups if group[0] == kind]
        if groups:
            lines += ["", f"By {kind}:", *(_group_line(report, group) for group in groups[:MOST_OF_A_KIND])]
        if len(groups) > MOST_OF_A_KIND:
            lines.append(f"  … and {len(groups) - MOST_OF_A_KIND} more. `sayso report --csv` has all.")
    return "\n".join(lines)


def _group_line(report: Report, group: Group) -> str:
    now, before = map(in_words, report.of(group))
    parts = [f"conversations {now['conversations']} ({before['conversations']})"]
    if group[0] != "member":
        parts += [
            f"confirmed {now['solved_confirmed']}",
            f"assumed {now['solved_assumed']}",
            f"handed over {now['handed_over']}",
        ]
    if now["first_response_median_seconds"] != "none":
        parts.append(f"first response {now['first_response_median_seconds']}")
    if now["resolve_median_seconds"] != "none":
        parts.append(f"resolved {now['resolved']} in {now['resolve_median_seconds']}")
        parts.append(f"rated {now['rated_good']} good and {now['rated_bad']} bad")
    return f"  {visible(group[1])}: {', '.join(parts)}, backlog {now['backlog']}"


def gap_line(group: Sequence[Gap]) -> str:
    return f"Top gap: {len(group)} × {shortened(group[0].question, 120)}"


def as_csv(report: Report, top_gaps: Sequence[Sequence[Gap]]) -> str:
    """Write a row for each group in each period, and one for each top gap, which has only its count."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["start", "end", "by", "name", *LABELS])
    periods = [(report.start, report.end), (2 * report.start - report.end, report.start)]
    this, earlier = ([as_date_cell(moment) for moment in period] for period in periods)
    for at, period in enumerate([this, earlier]):
        for group in report.groups:
            values = ["" if value is None else round(value) for value in _values(report.of(group)[at]).values()]
            writer.writerow([*period, group[0], as_cell(visible(group[1])), *values])
    for gaps in top_gaps:
        blanks = [""] * (len(LABELS) - 1)
        writer.writerow([*this, "gap", as_cell(shortened(gaps[0].question, 300)), len(gaps), *blanks])
    return text.getvalue().rstrip("\n")
