"""Tables 2 to 8 and Figures 4 to 8 of Dong, Fang, Peng and Yan (2024), and an ablation."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from dagsmith.reproduce import mfpso_paper as paper
from dagsmith.reproduce.figures import Chart, Panel
from dagsmith.reproduce.mfpso_claims import claims
from dagsmith.reproduce.mfpso_runs import (
    ABLATIONS,
    CASES,
    METHODS,
    OPTIMUM,
    SAME_START,
    SEEDINGS,
    Case,
    Runs,
    cases_of,
    published,
    published_gap,
    published_true_score,
)
from dagsmith.reproduce.output import Reproduction, Sheet, claims_sheet
from dagsmith.reproduce.trials import Runner

_TRUE = "True graph"
_SCORE_COLUMNS = {"Network": "", "Rows": ",", "Method": ""} | dict.fromkeys(
    ["BIC", "BIC SD", "Gap", "Paper BIC", "Paper gap"], "z,.1f"
)
_GRAPH_COLUMNS = dict.fromkeys(["SHD", "SHD SD", "Paper SHD", "Class SHD"], ".1f")
_GRAPH_COLUMNS["Optimal runs"] = "d"


def reproduce(runner: Runner, quick: bool, seed: int) -> Reproduction:
    runs = Runs(runner, quick, seed)
    tables, charts = [], []
    for network, number in paper.SEEDING_TABLES.items():
        title = f"mean BIC of {paper.SEEDED} seeded particles on {network.upper()}"
        tables.append(_table(runs, number, title, cases_of(network), SEEDINGS))
        charts.append(_seeding_chart(runs, network, number + 2))
    title = "BNC-PSO and M-FPSO from the same start"
    tables.append(_table(runs, 5, title, CASES, [SAME_START, "M-FPSO"]))
    for network, number in paper.METHOD_TABLES.items():
        title, labels = f"the methods on {network.upper()}", [*METHODS, "auto", OPTIMUM]
        tables.append(_table(runs, number, title, cases_of(network), labels, graphs=True))
    rows = [_row(runs, case, x, True) for case in CASES for x in ("M-FPSO", *ABLATIONS)]
    title = "Ablation: M-FPSO with one part switched off"
    tables.append(Sheet("ablation", title, _SCORE_COLUMNS | _GRAPH_COLUMNS, rows))
    charts.append(_curves(runs, 7, ("asia", 1000), ["M-FPSO", "BNC-PSO"]))
    charts.append(_curves(runs, 8, ("asia", 3000), ["M-FPSO", "BNC-PSO", "BNC-GA", "MM-ACO"]))
    preface = (
        f"Means and standard deviations (SD) of {runs.runs} runs on one sample of each size, drawn "
        f"with seed {seed}. The paper's samples are not published, so compare gaps: the true "
        "graph's BIC minus the method's, which is negative where a method scores higher. SHD "
        "counts missing, extra and reversed arcs; class SHD compares equivalence classes. The "
        f"optimum on ALARM is among graphs of at most {runs.alarm_parents} parents a variable."
    )
    title = "M-FPSO (Dong, Fang, Peng and Yan 2024), reproduced"
    return Reproduction(title, preface, claims_sheet(claims(runs)), tables, charts)


def _table(
    runs: Runs,
    number: int,
    title: str,
    cases: list[Case],
    labels: Iterable[str],
    graphs: bool = False,
) -> Sheet:
    columns = _SCORE_COLUMNS | (_GRAPH_COLUMNS if graphs else {})
    rows = []
    for case in cases:
        true = [case[0].upper(), case[1], _TRUE, runs.optimum(case).true_score, None, None]
        true.append(published_true_score(case))
        rows.append(true + [None] * (len(columns) - len(true)))
        rows += [_row(runs, case, label, graphs) for label in labels]
    return Sheet(f"table-{number}", f"Table {number}: {title}", columns, rows)


def _row(runs: Runs, case: Case, label: str, graphs: bool) -> list[Any]:
    name = label
    if label == OPTIMUM:
        name = "Proven optimum" if runs.optimum(case).optimal else "Best found, not proven"
    row = [case[0].upper(), case[1], name, *_spread(runs.scores(case, label))]
    row += [runs.gap(case, label), published(paper.BIC, case, label), published_gap(case, label)]
    if graphs:
        row += [*_spread(runs.distances(case, label)), published(paper.SHD, case, label)]
        row.append(float(np.mean([record.class_shd for record in runs.records(case, label)])))
        row.append(None if label == OPTIMUM else runs.hits(case, label))
    return row


def _spread(values: np.ndarray) -> tuple[float, float | None]:
    return float(values.mean()), float(values.std(ddof=1)) if len(values) > 1 else None


def _seeding_chart(runs: Runs, network: str, number: int) -> Chart:
    sizes, cases = [f"{rows:,}" for rows in paper.SIZES], cases_of(network)
    panels = [
        Panel(
            "Rows",
            "Mean BIC below the true graph's",
            {label: (sizes, [gap(case, label) for case in cases]) for label in SEEDINGS},
            bars=True,
            settings={"title": title},
        )
        for title, gap in (("Here", runs.gap), ("Paper", published_gap))
    ]
    title = f"Figure {number}: the seedings on {network.upper()} (shorter is better)"
    return Chart(f"figure-{number}", title, panels)


def _curves(runs: Runs, number: int, case: Case, labels: list[str]) -> Chart:
    curves = {label: runs.curve(case, label) for label in labels}
    series = {label: (np.arange(len(curve)), curve) for label, curve in curves.items()}
    levels, optimum = {_TRUE: runs.optimum(case).true_score}, runs.optimum(case).score
    longest = max(map(len, curves.values())) - 1
    lowest = min(*levels.values(), *(curve[-1] for curve in curves.values()))
    margin = max(optimum - lowest, 5)
    views: list[dict[str, Any]] = [
        {"title": "The first 50 iterations", "xlim": (0, 50)},
        {
            "title": "The whole run, near the top",
            "xlim": (0, longest),
            "ylim": (lowest - margin, optimum + margin / 5),
        },
    ]
    panels = [Panel("Iteration", "Mean best BIC", series, levels, settings=view) for view in views]
    title = f"Figure {number}: convergence on {case[0].upper()} at {case[1]:,} rows"
    return Chart(f"figure-{number}", title, panels)
