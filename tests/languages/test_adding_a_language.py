"""A third language is one file, one registration and its prompts; without its prompts it is refused."""

import pytest
from ruamel.yaml import YAML
from support.project import NO_CALLS

from tonewright import api
from tonewright.errors import BadInput
from tonewright.languages.base import Language
from tonewright.languages.registry import ENGLISH, LANGUAGES

# The toy language is English apart from these keys, which keeps the test short.
TOY = """
full_stop: "!"
think: ["Zo {words}", " zi {cues}.", " {need} Zu."]
"""


@pytest.fixture
def toy(draft):
    yaml = YAML()
    wording = {**yaml.load(ENGLISH.wording_file), **yaml.load(TOY)}
    wording["topics"] = {topic: f"zo {topic}" for topic in wording["topics"]}
    wording["heard"]["emotion"] = {emotion: f"{emotion}-zo" for emotion in wording["heard"]["emotion"]}
    yaml.dump(wording, path := draft.folder / "toy.yaml")
    LANGUAGES.append(Language("toy", path))
    yield
    LANGUAGES.pop()


def add_prompts(project, *names):
    (folder := project.folder / "prompts").mkdir()
    for name in names:
        text = "{{ text }}" if name.startswith("reword") else "{{ topic }}; {{ heard }}"
        (folder / f"{name}@1.jinja").write_text(f"Write in Toy ({{{{ language }}}}): {text}")
    project.spec["prompts"] = {"folder": "prompts", "script": "cued@1", "reword": "reword@1"}


def test_a_dialogue_is_built_in_a_new_language(project, server, toy):
    project.spec |= {"recipe": {"kind": "cued"}, "languages": ["toy"], "labels": {"emotion": ["sad"]}}
    add_prompts(project, "cued-toy", "reword-toy")
    project.build(train=1)
    (row,) = project.rows()
    assert row["language"] == "toy"
    assert row["think"].startswith(f"Zo {row['query']['text']} zi sad-zo.")
    assert row["think"].endswith("! Zu.")
    assert {step["prompt"] for step in row["provenance"] if step["stage"] == "llm"} == {"cued-toy@1"}
    assert f"Write in Toy (toy): zo {row['topic']}; sad-zo" in server.requests["llm"][0]["messages"][-1]["content"]
    assert api.audit(project.out)["ok"]


def test_a_language_that_lacks_a_prompt_is_refused_before_any_call(draft, server, toy):
    draft.spec |= {"recipe": {"kind": "cued"}, "languages": ["toy"]}
    add_prompts(draft, "cued-toy")
    with pytest.raises(BadInput, match=r"reword@1 writes 'en' and has no version in 'toy'.*reword-toy@1\.jinja"):
        api.plan(draft.save())
    assert server.calls() == NO_CALLS


@pytest.mark.parametrize(("script", "language"), [("graded@1", "zh"), ("graded-zh@2", "en")])
def test_a_pinned_prompt_for_another_language_is_refused(draft, script, language):
    draft.spec |= {"prompts": {"script": script}, "languages": [language]}
    with pytest.raises(BadInput, match=f"{script} writes '..' and has no version in '{language}'"):
        api.plan(draft.save())


@pytest.mark.parametrize("script", ["mine", "graded-zh@2"])
def test_a_prompt_of_ones_own_or_a_translation_may_be_named_directly(draft, script):
    (draft.folder / "mine@1.jinja").write_text("Write about {{ topic }} in {{ language }}.")
    draft.spec |= {"prompts": {"folder": ".", "script": script}, "languages": ["zh"]}
    assert set(api.plan(draft.save())["splits"]) == {"train"}
