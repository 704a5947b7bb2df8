"""The presets that are named for papers."""

import pytest

from tonewright import api
from tonewright.config.presets import PAPERS, preset_text
from tonewright.recipes.common.rubrics import TASKS

# Of 1,200 training rows, how many each task has, or each recipe where there are no tasks.
MIXES = {
    "osum-echat": {"emotion": 420, "gender": 420, "multi": 360},
    "emos": dict.fromkeys(TASKS, 120),
    "echomind": {"contrast": 1200},
    "emo-reasoning": {"trajectory": 600, "trajectory-2": 600},
    "lucy": {"explicit": 168, "implied": 168, "acoustic": 612, "function_call": 252},
}


@pytest.mark.parametrize("paper", PAPERS)
def test_it_plans_as_written_with_an_in_generator_and_a_held_out_test_split(paper, tmp_path):
    train, test, held_out = api.plan(api.init(tmp_path, paper)["spec"])["splits"].values()
    assert train["labels"].get("task", train["recipes"]) == MIXES[paper]
    assert test["recipes"] == held_out["recipes"]
    for axis in ("llms", "tts", "voices", "prompts"):
        assert set(test[axis]) == set(train[axis])
        assert set(held_out[axis]).isdisjoint(train[axis])


def test_a_preset_is_found_by_its_dataset_name_in_any_case():
    assert preset_text("EChat-200K") == preset_text("OSUM-EChat") != preset_text("EmoDialogue")
    with pytest.raises(api.BadInput, match="did you mean 'lucy'"):
        preset_text("lucie")
