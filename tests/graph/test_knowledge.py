import pytest

import dagsmith as ds


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"required": [("a", "b")], "forbidden": [("a", "b")]}, "forbidden: a -> b"),
        ({"required": [("a", "b"), ("b", "a")]}, "a -> b -> a"),
        ({"required": [("b", "a")], "tiers": [["a"], ["b"]]}, "later tier.*b -> a"),
        ({"required": [("a", "c"), ("b", "c")], "max_parents": 1}, "a -> c, b -> c"),
        ({"tiers": [["a"], ["a"]]}, "'a' is in tiers 1 and 2"),
        ({"tiers": ["a", "b"]}, "lists of names"),
        ({"required": ("ab", "cd")}, "pair, not 'ab'"),
        ({"max_parents": -1}, "max_parents"),
    ],
)
def test_contradictions_name_the_arcs(settings, message):
    with pytest.raises(ds.DagsmithError, match=message):
        ds.Knowledge(**settings)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("k.toml", 'required = [["a", "b"]]\ntiers = [["a"], ["b"]]\nmax_parents = 2'),
        ("k.json", '{"required": [["a", "b"]], "tiers": [["a"], ["b"]], "max_parents": 2}'),
    ],
)
def test_a_file_gives_the_same_knowledge(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert ds.Knowledge.read(tmp_path / name) == ds.Knowledge([("a", "b")], [], [["a"], ["b"]], 2)


def test_a_misspelt_key_is_offered_its_name(tmp_path):
    (tmp_path / "k.toml").write_text("forbiden = []")
    with pytest.raises(ds.DagsmithError, match="Did you mean 'forbidden'"):
        ds.Knowledge.read(tmp_path / "k.toml")


def test_an_empty_file_does_not_pass_for_no_knowledge(tmp_path):
    (tmp_path / "k.toml").touch()
    with pytest.raises(ds.DagsmithError, match="at least one of the keys"):
        ds.Knowledge.read(tmp_path / "k.toml")
