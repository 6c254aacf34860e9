import polars as pl
import pytest
from made import ASIA
from plain_networks import network_of

import dagsmith as ds


@pytest.fixture
def saved(tmp_path):
    ds.fit(ASIA, [("smoke", "lung"), ("smoke", "bronc")]).save(tmp_path / "asia.json")
    return tmp_path / "asia.json"


def test_query(command, saved):
    network, asking = ds.load(saved), ("query", saved, "lung", "smoke", "--given", "bronc=yes")
    expected = network.query(["lung", "smoke"], {"bronc": "yes"})
    assert command(*asking, "--json").json == expected
    assert f"yes  {expected['lung']['yes']:.6g}" in command(*asking).out
    assert command("query", saved, "--do", "lung=no", "--json").json == network.query(
        None, do={"lung": "no"}
    )
    joint = command(*asking, "--joint", "--json").json
    assert joint[2]["probability"] + joint[3]["probability"] == pytest.approx(
        expected["lung"]["yes"]
    )
    low, high = command(*asking, "--interval", 0.9, "--json").json["intervals"]["lung"]["yes"]
    assert low < expected["lung"]["yes"] < high
    assert command(*asking, "--inference", "sampling", "--json").json["approximate"]
    assert "standard error" in command(*asking, "--inference", "sampling").out
    assert "smoke=yes" in command("query", saved, "--given", "lung=yes", "--most-probable").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["query", "--given", "lung"], "NAME=STATE"),
        (["query", "--given", "lungs=no"], "Did you mean 'lung'"),
        (["query", "--given", "lung=no", "--given", "lung=yes"], "two different states"),
        (["sample", "--rows", "-1", "--output", "rows.csv"], "rows must be"),
        (["sample", "--rows", "1", "--output", "rows.bif"], ".csv"),
        (["predict", "data.csv", "--target", "lung", "--output", "data.csv"], "also an input"),
    ],
)
def test_mistakes(command, saved, arguments, message, monkeypatch):
    monkeypatch.chdir(saved.parent)
    saved.with_name("data.csv").write_text("smoke\nyes\n")
    ended = command(arguments[0], saved, *arguments[1:])
    assert ended.status == 2 and message in ended.err


def test_predict(command, saved, tmp_path):
    data, output = tmp_path / "new.csv", tmp_path / "out.csv"
    data.write_text("id,smoke,bronc\n007,yes,no\n008,no,\n")
    asking = ("predict", saved, data, "--target", "bronc", "--output", output)
    ended = command(*asking, "--keep", "id")
    assert ended.status == 0 and "no column for 'asia'" in ended.err
    written = pl.read_csv(output, schema_overrides={"id": pl.String})
    assert written.columns == ["id", "bronc", "P(bronc=no)", "P(bronc=yes)"]
    assert written.select("id", "bronc").rows() == [("007", "yes"), ("008", "no")]
    assert written[0, 3] == pytest.approx(ds.load(saved).query("bronc", {"smoke": "yes"})["yes"])


def test_formulas_are_escaped_in_exports_and_read_back(command, tmp_path):
    path, rows, output = tmp_path / "n.json", tmp_path / "rows.csv", tmp_path / "out.csv"
    variables = {
        "=a": (["=1+1", "-", "-2"], [], [0.4, 0.3, 0.3]),
        "b": (["@x", "y"], ["=a"], [[1, 0], [0, 1], [0, 1]]),
    }
    network_of(**variables).save(path)
    assert "apostrophe" in command("sample", path, "--rows", 50, "--output", rows).err
    assert set(rows.read_text().splitlines()) == {"'=a,b", "'=1+1,'@x", "-,y", "-2,y"}
    assert command("predict", path, rows, "--target", "b", "--output", output).status == 0
    assert pl.read_csv(output)["b"].equals(pl.read_csv(rows)["b"])
    assert command("query", path, "b", "--given", "=a==1+1", "--json").json["b"]["@x"] == 1
