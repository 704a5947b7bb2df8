"""What every listed language must do, and what a language that is not listed still gets."""

import re
from string import Formatter

import pytest

from tonewright.config import registry as kinds
from tonewright.cues.render import paces_for
from tonewright.errors import BadInput
from tonewright.languages.registry import ENGLISH, LANGUAGES, language_for, language_of, wording_for
from tonewright.prompts.library import Library, check_language
from tonewright.qc.text.screen import screen_script
from tonewright.qc.text.words import compare_words, tokens
from tonewright.recipes.common.neutrality import giveaway
from tonewright.recipes.common.style_requests import requested, with_request
from tonewright.schemas.cues import Cues
from tonewright.schemas.dialogue import Script, Turn
from tonewright.schemas.labels import LABEL_AXES
from tonewright.schemas.language import language_code

WRITTEN = [language.code for language in LANGUAGES if language.wording_file]


def outline(value):
    """The keys of nested tables, and the placeholders of each phrase."""
    if isinstance(value, dict):
        return {key: outline(inner) for key, inner in value.items()}
    if isinstance(value, tuple):
        return [outline(inner) for inner in value]
    assert value.strip()
    return {name for _, name, _, _ in Formatter().parse(value) if name is not None}


def test_each_language_is_listed_once_under_the_code_that_a_spec_resolves_to():
    assert all(language_for(language_code(language.code)) is language for language in LANGUAGES)


@pytest.mark.parametrize("code", WRITTEN)
def test_a_wording_has_every_phrase(code):
    wording, english = wording_for(code), ENGLISH.wording
    for key in ("heard", "think", "questions", "topics"):
        assert outline(getattr(wording, key)) == outline(getattr(english, key)), key
    assert {request.count("{}") for request in wording.requests} == {1}
    assert wording.emotion_names.keys() == english.emotion_names.keys()
    assert set(wording.giveaways) == set(wording.heard) == set(LABEL_AXES)
    assert set(wording.borrows_from) <= set(WRITTEN)


@pytest.mark.parametrize("code", WRITTEN)
def test_the_sample_sentence_is_plain_speech_in_its_language_alone(code):
    sample = wording_for(code).sample
    script = Script(query=Turn(role="user", text=sample))
    assert screen_script(script, code) is None
    assert {screen_script(script, other).reason for other in WRITTEN if other != code} <= {"wrong_language"}
    assert not any(giveaway(sample, axis, [], code) for axis in LABEL_AXES)
    words = tokens(sample, code)
    assert compare_words(sample, re.sub(r"\W", " ", sample.upper()), code).errors == 0
    assert compare_words(sample, " ".join(words[:-2]), code).errors == 2


@pytest.mark.parametrize("code", WRITTEN)
def test_each_request_for_a_delivery_that_is_written_is_also_found(code):
    wording = wording_for(code)
    assert requested(wording.sample, code) == set()
    for emotion in wording.emotion_names:
        queries = {with_request(wording.sample, emotion, code, seed) for seed in range(40)}
        assert [requested(query, code) for query in queries] == [{emotion}] * len(wording.requests)


@pytest.mark.parametrize("code", WRITTEN)
@pytest.mark.parametrize("kind", ["graded", "cued", "contrast", "trajectory", "control"])
def test_every_prompt_has_a_version_in_the_language(code, kind):
    library = Library()
    for family in kinds.class_for("recipe", kind).prompt_families:
        for name in family.values():
            check_language(library.in_language(library.get(name), code), code)


def test_an_unlisted_language_is_split_into_words_but_not_written():
    assert tokens("Schön, DASS du da bist!", "de") == ["schön", "dass", "du", "da", "bist"]
    assert paces_for(Cues(), "de") is None
    with pytest.raises(BadInput, match="cannot write 'de'"):
        wording_for("de")


@pytest.mark.parametrize(
    ("text", "default", "code"),
    [
        ("今天的 deadline 到了", "en", "zh"),
        ("We ate 饺子 at my aunt's house", "en", "en"),
        ("今日はとても疲れました", "en", "en"),
        ("東京大学", "ja", "ja"),
        ("Good morning", "zh", "zh"),
    ],
)
def test_a_language_is_told_by_its_letters_only_where_they_rule_out_the_default(text, default, code):
    assert language_of(text, default) == code
