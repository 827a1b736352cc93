"""An evaluation as one self-contained web page."""

import html
from collections.abc import Sequence

import numpy as np

from edgeface.research.evaluation import Results, Tally

_MEMBERS, _STRANGERS = "#0f766e", "#c2410c"
_LEFT, _TOP, _WIDTH, _HEIGHT = 56, 14, 560, 240
_STYLE = """body{font:16px/1.5 system-ui,sans-serif;max-width:680px;margin:2rem auto;padding:0 1rem;
color:#1c1917}td,th{padding:.3rem 1.2rem .3rem 0;text-align:left;border-bottom:1px solid #e7e5e4}
table{border-collapse:collapse}svg{width:100%;font-size:12px}h2{margin:2rem 0 0}"""


def tallies(results: Results) -> dict[str, Tally]:
    return {
        "rank1": results.rank1,
        "members_named": results.members_named,
        "members_misnamed": results.members_misnamed,
        "strangers_named": results.strangers_named,
    }


def summary_rows(results: Results) -> list[tuple[str, ...]]:
    rows = [("MEASURE", "SHARE", "95% BOUNDS", "TRIALS", "PHOTOS")]
    for key, tally in tallies(results).items():
        if tally.trials:
            bounds = "{:.2%} to {:.2%}".format(*tally.bounds())
            counts = str(tally.trials), str(len(tally.photos))
            rows.append(
                (key.replace("_", " ").replace("1", "-1"), f"{tally.share:.2%}", bounds, *counts)
            )
    return list(rows)


def report_page(title: str, results: Results) -> str:
    head, *rows = summary_rows(results)
    table = "<tr><th>" + "<th>".join(cell.capitalize() for cell in head)
    table += "".join("<tr><td>" + "<td>".join(row) for row in rows)
    plots = _plots(results) if results.member_scores and results.stranger_scores else ""
    return f"""<!doctype html><html lang="en"><meta charset="utf-8"><title>edgeface evaluation</title>
<meta name="viewport" content="width=device-width"><style>{_STYLE}</style>
<h1>edgeface evaluation</h1><p>{html.escape(title)}</p><table>{table}</table>
<p>Rank-1 enrols everyone and takes the nearest, with no threshold. The other rows enrol half of the
people and treat the rest as strangers. Bounds count each photo once, however many splits used it.</p>
{plots}</html>"""


def _plots(results: Results) -> str:
    members, strangers = np.sort(results.member_scores), np.sort(results.stranger_scores)
    threshold = float(np.mean(results.thresholds))
    low, high = min(members[0], strangers[0]), max(members[-1], strangers[-1], threshold) + 1e-3
    edges, steps = np.linspace(low, high, 41), np.linspace(low, high, 200)
    shares = [np.histogram(found, edges)[0] / len(found) for found in (members, strangers)]
    tallest = float(np.max(shares))
    bars = [(edges.repeat(2).tolist(), np.pad(share.repeat(2), 1) / tallest) for share in shares]
    errors = (
        members.searchsorted(steps) / len(members),
        1 - strangers.searchsorted(steps) / len(strangers),
    )
    curves = [(steps.tolist(), 1 + np.log10(np.maximum(error, 1e-4)) / 4) for error in errors]
    frame = float(low), float(high), threshold
    heights = [f"{tallest * part / 4:.0%}" for part in range(5)]
    return (
        "<h2>Scores</h2>"
        + _chart(
            [(x, y.tolist()) for x, y in bars],
            *frame,
            heights,
            ("members' photos", "strangers' photos"),
        )
        + "<h2>Errors at each threshold</h2>"
        + _chart(
            [(x, y.tolist()) for x, y in curves],
            *frame,
            ["≤0.01%", "0.1%", "1%", "10%", "100%"],
            ("members missed", "strangers named"),
        )
    )


def _chart(
    lines: Sequence[tuple[list[float], list[float]]],
    low: float,
    high: float,
    threshold: float,
    heights: Sequence[str],
    names: Sequence[str],
) -> str:
    """Each line's heights run from 0 to 1."""

    def x_at(score: float) -> float:
        return round(_LEFT + (score - low) / (high - low) * _WIDTH, 1)

    def y_at(height: float) -> float:
        return round(_TOP + (1 - height) * _HEIGHT, 1)

    parts = []
    for step, label in enumerate(heights):
        y, score = y_at(step / 4), low + (high - low) * step / 4
        parts.append(f'<path d="M{_LEFT} {y}h{_WIDTH}" stroke="#e7e5e4"/>')
        parts.append(f'<text x="{_LEFT - 6}" y="{y + 4}" text-anchor="end">{label}</text>')
        parts.append(
            f'<text x="{x_at(score)}" y="{y_at(0) + 18}" text-anchor="middle">{score:.2f}</text>'
        )
    for slot, ((xs, ys), name, colour) in enumerate(
        zip(lines, names, (_MEMBERS, _STRANGERS), strict=True)
    ):
        points = " ".join(f"{x_at(x)},{y_at(y)}" for x, y in zip(xs, ys, strict=True))
        parts.append(
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>'
        )
        parts.append(
            f'<text x="{_LEFT + 150 * slot}" y="{y_at(0) + 40}" fill="{colour}">━ {name}</text>'
        )
    parts.append(
        f'<path d="M{x_at(threshold)} {_TOP}v{_HEIGHT}" stroke="#57534e" stroke-dasharray="4"/>'
    )
    parts.append(
        f'<text x="{_LEFT + 300}" y="{y_at(0) + 40}">┆ threshold; across: best score</text>'
    )
    return f'<svg viewBox="0 0 640 304" role="img">{"".join(parts)}</svg>'
