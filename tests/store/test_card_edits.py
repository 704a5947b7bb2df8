"""A card is rewritten around what its user wrote in it."""

from pathlib import Path

import pytest
import yaml

from tonewright.store.card.edits import updated_card
from tonewright.store.card.first import first_card
from tonewright.store.dataset import require_manifest

STORED = Path(__file__).parents[1] / "stored/format-1"
OLD = require_manifest(STORED)
NEW = OLD.model_copy(
    update={
        "version": 7,
        "shards": [shard for shard in OLD.shards if shard.split == "test"],
        "counts": OLD.counts.model_copy(update={"splits": {"train": 0, "test": 1}}),
    }
)


@pytest.fixture(params=["released", "stamped", "stamp deleted"])
def card(request):
    if request.param == "released":
        return first_card(OLD)
    return updated_card("", OLD) if request.param == "stamped" else updated_card("", OLD).split("\n<!--")[0]


def republished(card):
    card = updated_card(updated_card(card, OLD), NEW)
    assert updated_card(card, NEW) == card
    return card


def header(card):
    return yaml.safe_load(card.split("---\n")[1])


def test_an_unedited_card_is_replaced_whole(card):
    assert republished(card) == updated_card("", NEW)


def test_sections_edits_and_header_keys_are_kept_in_place(card):
    section = "## Use\n\nFor research.\n\n```\na\n\n\n\nb\n```\n\n"
    card = card.replace("---\n", "---\n# ours\nlicense: mit\nauthors:\n- A lab\n", 1).replace('"audio"', '"mine"', 1)
    card = card.replace("## Rejected scripts", section + "## What we threw out") + "\n## Citation\n\nCite us.\n"
    card = republished(card)
    assert (header(card)["license"], header(card)["authors"], header(card)["tags"][0]) == ("mit", ["A lab"], "mine")
    assert "# ours" in card
    assert section + "## What we threw out" in card
    assert "## Rejected scripts" not in card
    assert card.index("## What we threw out") < card.index("## Models") < card.index("## Citation\n\nCite us.")
    assert ("Version 7," in card, "Version 1," in card) == (True, False)


def test_an_edited_paragraph_stays_beside_its_new_figures(card):
    card = republished(card.replace("minutes of audio.", "minutes of audio, checked by us."))
    assert "checked by us" in card
    assert "Version 7," in card


def test_the_file_list_follows_the_shards_and_leaves_out_an_empty_split(card):
    mine = '{"config_name": "mine", "data_files": "extra.csv"}'
    card = republished(card.replace("configs: [", f"configs: [{mine}, "))
    default, added = header(card)["configs"]
    assert default["data_files"] == [{"split": "test", "path": [NEW.shards[0].path]}]
    assert added["config_name"] == "mine"
    assert '["test"][0]' in card


def test_a_card_that_is_all_the_users_is_kept():
    card = republished("---\nlicense: mit\n---\n# Mine\n\nMy words.\n")
    assert "# Mine\n\nMy words." in card
    assert header(card).keys() >= {"license", "configs"}
