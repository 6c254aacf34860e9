"""Learn from a table, whether or not it has missing cells."""

from collections.abc import Callable
from dataclasses import replace

from dagsmith.learning.run import Outcome, Plan, run
from dagsmith.runtime.progress import Progress
from dagsmith.runtime.workers import Workers
from dagsmith.table.gaps import settle_gaps
from dagsmith.table.table import Table


def learn_table(
    plan: Plan,
    table: Table,
    missing: str,
    workers: Workers,
    reporter: Callable[[Progress], None] = lambda _: None,
    spends_time_limit: bool = False,
) -> Outcome:
    """Run the plan, with missing cells treated by "em", "state" or "drop".

    That may add states or drop rows, so a caller that will fit the graph first calls
    `settle_gaps` itself, and passes the table that it gets.
    """
    settled = settle_gaps(table, missing)
    if len(settled.gappy):
        from dagsmith.learning.missing_em import learn_by_em

        outcome = learn_by_em(plan, settled, workers, reporter, spends_time_limit)
    else:
        names = settled.sorted_names
        outcome = run(plan, settled.sample(), names, workers, reporter, spends_time_limit)
    return replace(outcome, notes=[*settled.notes[len(table.notes) :], *outcome.notes])
