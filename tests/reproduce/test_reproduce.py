import csv
import pickle
from concurrent.futures import Executor, Future

import pytest
from made import needs_shared, oracle

from dagsmith.reproduce import dpcmb_paper, mfpso_claims, mfpso_runs
from dagsmith.reproduce.output import Sheet
from dagsmith.reproduce.sources import Source, bundled_network
from dagsmith.reproduce.trials import Runner, Setup, Trial
from dagsmith.runtime.workers import Workers
from dagsmith.search.swarm.aco import MmAco
from dagsmith.search.swarm.method import PopulationMethod


@needs_shared
@pytest.mark.parametrize(
    ("name", "file"), [("cancer", "cancer_bnt"), ("asia", "asia"), ("alarm", "alarm_bnt")]
)
def test_the_bundled_numbers_are_the_published_ones(name, file):
    model, (_, parents, tables) = bundled_network(name), oracle().read_network(file)
    assert sorted(model.names) == sorted(parents)
    for variable, family, table in zip(model.names, model.parents, model.tables, strict=True):
        assert [model.names[parent] for parent in family] == parents[variable]
        assert table.ravel() == pytest.approx(tables[variable].ravel(), abs=1e-6)


def test_the_papers_figures_agree_with_their_own_text():
    gaps = [mfpso_runs.published_gap(case, "M-FPSO") for case in mfpso_runs.cases_of("alarm")]
    assert gaps == pytest.approx([514, 960, 2519, 3272], abs=0.5)
    assert len(dpcmb_paper.TABLE_1) == 19 and set(dpcmb_paper.TABLE_2) < set(dpcmb_paper.TABLE_1)
    assert all(row[1][0] == n * 2 ** (n - 1) for (n, _, _), row in dpcmb_paper.TABLE_1.items())


def test_a_baseline_that_wins_is_reported_as_the_winner():
    def cost(case, label):
        return {"cancer": {"a": 0, "b": 0}, "asia": {"a": 1, "b": 0}}.get(case[0], {"b": 3}).get(
            label
        )

    assert mfpso_claims.tally(cost, "ab") == (
        "best of 12 samples: b on 8 and tied on 4; a on 0 and tied on 4"
    )


def test_a_sheet_is_rounded_in_markdown_and_whole_in_csv():
    sheet = Sheet("t", "Title", {"Name": "", "BIC": ",.1f"}, [["a, b", -1234.56], ["c", None]])
    assert sheet.markdown().splitlines()[-2:] == ["| a, b | -1,234.6 |", "| c |  |"]
    assert sheet.csv() == 'Name,BIC\n"a, b",-1234.56\nc,\n'


class Pickling(Executor):
    def submit(self, *call):
        function, *arguments = pickle.loads(pickle.dumps(call))
        future = Future()
        future.set_result(pickle.loads(pickle.dumps(function(*arguments))))
        return future


def test_trials_give_the_same_records_on_threads_and_on_an_executor():
    setup = Setup("bnc-pso", {"iterations": 5})
    trials = {seed: Trial(Source("asia", 500, 0), setup, seed) for seed in range(4)}
    found, progress = [], []
    with Pickling() as executor:
        for workers in (Workers(1), Workers(3), Workers(1, executor=executor)):
            with workers:
                records = Runner(workers, progress.append)("Trying", trials)
            found.append([record.score for record in records.values()])
    assert found[0] == found[1] == found[2] and len(set(found[0])) > 1
    assert [report.fraction for report in progress[:4]] == [0.25, 0.5, 0.75, 1]


def test_an_interrupted_trial_ends_the_reproduction(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(PopulationMethod, "search", interrupt)
    with pytest.raises(KeyboardInterrupt):
        Runner(Workers(1), print)("", {0: Trial(Source("asia", 500, 0), Setup("mfpso"))})


def test_mfpso_writes_every_table_and_figure(command, tmp_path, monkeypatch):
    for method in (PopulationMethod, MmAco):
        monkeypatch.setattr(method, "default_iterations", lambda *_: 10)
    monkeypatch.setattr(mfpso_runs, "_QUICK_PARENTS", 1)
    monkeypatch.setitem(mfpso_runs._OTHERS, "auto", Setup("hc"))
    found = command("reproduce", "mfpso", "--quick", "--output", tmp_path / "new", "--json").json
    expected = {f"table-{k}.csv" for k in range(2, 9)} | {f"figure-{k}.png" for k in range(4, 9)}
    expected |= {"ablation.csv", "claims.csv", "report.md"}
    assert {path.name for path in (tmp_path / "new").iterdir()} == expected
    asia = {row["Method"]: row for row in found["tables"]["table-6"] if row["Rows"] == 3000}
    assert (asia["M-FPSO"]["Paper BIC"], asia["M-FPSO"]["Paper SHD"]) == (-6840.3, 0.6)
    assert asia["MMHC"]["Gap"] == pytest.approx(asia["True graph"]["BIC"] - asia["MMHC"]["BIC"])
    assert all(row["BIC"] <= asia["Proven optimum"]["BIC"] + 1e-6 for row in asia.values())


def test_dpcmb_writes_every_table_and_figure(command, tmp_path, monkeypatch):
    shapes = [(10, 14, 140), (11, 17, 548), dpcmb_paper.SWEPT]
    monkeypatch.setattr(dpcmb_paper, "TABLE_1", {s: dpcmb_paper.TABLE_1[s] for s in shapes})
    monkeypatch.setattr(dpcmb_paper, "ROWS", 1000)
    ended = command("reproduce", "dpcmb", "--quick", "--output", tmp_path)
    assert ended.status == 0 and "on 3 of 3 networks" in ended.out
    rows = list(csv.DictReader((tmp_path / "table-1-families.csv").read_text().splitlines()))
    assert [row["SMDP"] for row in rows] == [row["Paper SMDP"] for row in rows]
    assert [row["SMDP"] for row in rows] == ["5120", "11264", "53248"]
    assert "| 11 | 17 | 548 |" in (tmp_path / "report.md").read_text().split("Table 2:")[1]
    assert (tmp_path / "figure-2.png").read_bytes().startswith(b"\x89PNG")


def test_mistakes_are_refused_before_any_run(command, tmp_path):
    (tmp_path / "file").touch()
    for arguments, message in [
        (["mfspo", "--output", tmp_path], "Did you mean 'mfpso'"),
        (["mfpso", "--output", tmp_path / "file"], "Choose another --output"),
        (["dpcmb", "--output", tmp_path, "--seed", -1], "seed must be"),
    ]:
        ended = command("reproduce", *arguments)
        assert ended.status == 2 and message in ended.err
