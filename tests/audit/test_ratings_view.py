"""Raters' files can be queried beside the rows."""

import pytest
from support.crafted import Crafted

from tonewright import api

CHOSEN = "SELECT id FROM dialogues WHERE id IN (SELECT id FROM ratings WHERE {}) ORDER BY id"


@pytest.fixture
def folder(tmp_path):
    made = Crafted(tmp_path / "dataset")
    for name in "abc":
        made.add(name)
    return made.save()


def test_ratings_and_bad_marks_select_rows(folder):
    assert api.sql(folder, "FROM ratings") == []
    (folder / "ratings").mkdir()
    (folder / "ratings/new.csv").write_text("item,id,target,question,answer\n")
    (folder / "ratings/li.csv").write_text(
        "ID;Target;Question;Answer;Bad;Note\na;query;Naturalness;2,0;;\nb;query;emotion;Sad;no;\nc;query;emotion;;X;hum\n"
    )
    for condition, row in (
        ("score <= 2", "a"),
        ("answer = 'sad' AND rater = 'li'", "b"),
        ("bad AND note = 'hum'", "c"),
    ):
        assert api.sql(folder, CHOSEN.format(condition)) == [{"id": row}]


def test_an_unreadable_file_fails_only_the_queries_that_need_it(folder):
    (folder / "ratings").mkdir()
    (folder / "ratings/li's.csv").write_text("what,else\n1,2\n")
    assert len(api.sql(folder, "SELECT id FROM dialogues")) == 3
    with pytest.raises(api.BadInput, match=r"li's\.csv"):
        api.sql(folder, CHOSEN.format("bad"))
