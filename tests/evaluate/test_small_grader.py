"""The worked example's grader, from a build to the gap between its splits."""

import runpy
from pathlib import Path

from tonewright import api

EXAMPLE = Path(__file__).parents[2] / "examples/small_grader.py"
GIVEAWAYS = ("Nonsense, frankly.", "Noted, procedurally.", "Lovely, truly.", "Goodness, tell me.")


def test_a_grader_that_learns_the_wording_of_one_prompt_family_shows_a_gap(project, server):
    def on_chat(request, reply):
        is_second_family = "voice message" in request["messages"][0]["content"]
        for grade, words in enumerate(GIVEAWAYS[::-1] if is_second_family else GIVEAWAYS, 1):
            reply[f"grade_{grade}"]["text"] = f"{words} {reply[f'grade_{grade}']['text']}"
        return reply

    server.on_chat = on_chat
    project.spec["splits"]["far"] = {"held_out": ["prompt"]}
    project.build(train=10, near=3, far=3)
    export, replies = project.folder / "export", project.folder / "replies.jsonl"
    api.export(project.out, format="grader", out=export)

    runpy.run_path(str(EXAMPLE))["main"](project.out, export, replies)

    (gap,) = api.evaluate(project.out, replies, "grades")["gaps"]
    assert (gap["in_generator"], gap["held_out"]) == ("near", "far")
    assert gap["scores"]["accuracy"]["ci"][0] > 0.5
