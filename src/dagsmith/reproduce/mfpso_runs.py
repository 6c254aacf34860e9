"""The runs behind the tables of Dong, Fang, Peng and Yan (2024)."""

from collections import defaultdict

import numpy as np

from dagsmith.learning.run import PROOF_TOLERANCE
from dagsmith.reproduce import mfpso_paper as paper
from dagsmith.reproduce.sources import Source
from dagsmith.reproduce.trials import Record, Runner, Setup, Trial

Case = tuple[str, int]  # A network and a number of rows.
CASES = [(network, rows) for network in paper.TRUE_BIC for rows in paper.SIZES]

_STARTS = {"Random": "random", "MI": "mi", "MWST": "mwst", "PC": "pc", "Improved MMPC": "mmpc"}
SEEDINGS = {
    label: Setup("mfpso", {"seeding": seeding, "population": paper.SEEDED, "iterations": 0})
    for label, seeding in _STARTS.items()
}
METHODS = {name: Setup(name.lower()) for name in ("BNC-PSO", "BNC-GA", "MM-ACO", "MMHC")}
METHODS["M-FPSO"] = Setup("mfpso")
ABLATIONS = {
    "No seeding": Setup("mfpso", {"seeding": "random"}),
    "No mutation": Setup("mfpso", {"mutation": False}),
    "No crossover": Setup("mfpso", {"crossover": False}),
    "No local step": Setup("mfpso", {"local_step": False}),
}
SAME_START, OPTIMUM = "BNC-PSO, same start", "Optimum"
_OTHERS = {SAME_START: Setup("bnc-pso", {"seeding": "mmpc"}), "auto": Setup("auto")}
_ALARM_PARENTS, _QUICK_PARENTS = 4, 3  # The limits under which ALARM's optimum is proven.


class Runs:
    """Each setup's runs on each of the twelve samples. Runs differ in their seeds alone."""

    def __init__(self, runner: Runner, quick: bool, seed: int) -> None:
        self.runs = 2 if quick else paper.RUNS
        self.alarm_parents = _QUICK_PARENTS if quick else _ALARM_PARENTS
        trials = {}
        for case in reversed(CASES):  # The longest first, so that no thread waits at the end.
            source = Source(*case, seed)
            limit = self.alarm_parents if case[0] == "alarm" else None
            trials[case, OPTIMUM, 0] = Trial(source, Setup("exact", max_parents=limit))
            for label, setup in (SEEDINGS | METHODS | ABLATIONS | _OTHERS).items():
                for run in range(self.runs):
                    trials[case, label, run] = Trial(source, setup, run)
        self._records: dict[tuple[Case, str], list[Record]] = defaultdict(list)
        for (case, label, _), record in runner("Reproducing M-FPSO", trials).items():
            self._records[case, label].append(record)

    def records(self, case: Case, label: str) -> list[Record]:
        return self._records[case, label]

    def optimum(self, case: Case) -> Record:
        return self._records[case, OPTIMUM][0]

    def scores(self, case: Case, label: str) -> np.ndarray:
        """Each run's BIC. For a seeding, that is the mean of its particles."""
        records = self.records(case, label)
        if label in SEEDINGS:
            return np.array([record.stats["start_mean_score"] for record in records])
        return np.array([record.score for record in records])

    def gap(self, case: Case, label: str) -> float:
        """How far the mean BIC is below the true graph's."""
        return self.optimum(case).true_score - float(self.scores(case, label).mean())

    def shortfall(self, case: Case, label: str) -> float:
        """How far the mean BIC is below the optimum."""
        return self.optimum(case).score - float(self.scores(case, label).mean())

    def hits(self, case: Case, label: str) -> int:
        """The runs that reached the optimum."""
        return int((self.scores(case, label) >= self.optimum(case).score - PROOF_TOLERANCE).sum())

    def distances(self, case: Case, label: str) -> np.ndarray:
        """Each run's SHD, as the paper counts it: between DAGs."""
        return np.array([record.dag_shd for record in self.records(case, label)])

    def curve(self, case: Case, label: str) -> np.ndarray:
        """The mean best BIC at the start, and after each iteration."""
        records = self.records(case, label)
        return np.mean([[r.stats["start_best_score"], *r.history] for r in records], axis=0)


def published(table: dict[str, dict[str, tuple]], case: Case, label: str) -> float | None:
    """The paper's figure, if it has one."""
    figures = table[case[0]].get(label)
    return None if figures is None else figures[paper.SIZES.index(case[1])]


def published_true_score(case: Case) -> float:
    return paper.TRUE_BIC[case[0]][paper.SIZES.index(case[1])]


def published_gap(case: Case, label: str) -> float | None:
    score = published(paper.BIC, case, label)
    return None if score is None else round(published_true_score(case) - score, 2)


def cases_of(network: str) -> list[Case]:
    return [case for case in CASES if case[0] == network]
