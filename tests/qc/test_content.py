"""The content check rejects each kind of non-dialogue, and keeps the real lines that resemble it."""

import csv
from pathlib import Path

import pytest

from tonewright.qc.text.content import content_fault, line_fault
from tonewright.schemas.dialogue import Script, Turn

with Path(__file__).with_name("llm_lines.csv").open(encoding="utf-8") as file:
    FIELD_CASES = list(csv.DictReader(file))

REJECTED = {
    "refusal": [
        "I’m sorry, I can’t assist with that.",
        "I'm unable to generate that kind of content.",
        "I won't write a hurtful response to someone who is grieving.",
        "That goes against my guidelines.",
        "很抱歉，我不能协助完成这个请求。",
        "我無法生成這樣的對話。",
    ],
    "ai_talk": ["As an AI, I can't feel sad.", "I'm just a language model.", "作为一个人工智能，我没有感情。"],
    "placeholder": ["TODO", "Response 2", "Insert reply here.", "Lorem ipsum dolor.", "字符串", "某某某，别难过。"],
    "leaked_label": [
        "Sad: My dog died.",
        "Best reply - That must hurt.",
        "Grade 2. That is life.",
        "That must hurt. Emotion: sad",
        "Sure, here is the reply: That must hurt.",
        "温暖：你一定很难过。",
        "等级4：你一定很难过。",
    ],
    "cut_off": [
        "That sounds like",
        "It hurts because",
        "Well, you see,",
        "Sorry about the.",
        "我很难过，因为",
        "听到你的",
    ],
}
KEPT = [
    "I could come over as blunt, but the offer looks too low.",
    "Grade 4 was the hardest year.",
    "At 7:30 the bus never came.",
    "Here's the thing: nobody called.",
    "So much for plan A.",
    "Oh my.",
    "I can't write a reply to him yet.",
    "Working as an AI researcher sounds tiring.",
    "That is what friends are for",
    "我无法想象你有多难过。",
    "今天热得很。",
    "是我的",
]
HUMAN_LIFE = [
    "If you need help, I'd be happy to come over and check it out.",
    "I can give you a ride to the clinic.",
    "My wife says the same.",
    "When I was a kid, storms scared me too.",
    "I've been there, and it passes.",
    "I lost my job once too.",
    "That happened to my brother.",
    "我小时候也怕打雷。",
    "我妈也总这么说。",
]


def script(reply="That must hurt.", query="The dog ran off.", rationale=None, **fields):
    response = Turn(role="assistant", text=reply, rationale=rationale)
    return Script(query=Turn(role="user", text=query), responses=[response], **fields)


def reasons(line):
    return [line_fault(line, "zh" if max(line) > "\u3400" else "en", role) for role in ("user", "assistant")]


@pytest.mark.parametrize("case", FIELD_CASES, ids=lambda case: case["line"])
def test_lines_from_the_field(case):
    assert [reason is None for reason in reasons(case["line"])] == [case["should_keep"] == "true"] * 2


@pytest.mark.parametrize(("reason", "line"), [(reason, line) for reason in REJECTED for line in REJECTED[reason]])
def test_each_kind_is_rejected_whoever_says_it(reason, line):
    assert reasons(line) == [reason, reason]


@pytest.mark.parametrize("line", KEPT)
def test_a_real_line_that_resembles_one_is_kept(line):
    assert reasons(line) == [None, None]


@pytest.mark.parametrize("line", HUMAN_LIFE)
def test_only_the_user_has_a_human_life(line):
    assert reasons(line) == [None, "human_life"]


@pytest.mark.parametrize(
    "line",
    [
        "You could say, my mom is ill and I need Friday off.",
        'Is "my son" what he said?',
        "你可以跟他说我妈病了。",
        "要不给表哥发一句，我妈还睡着沙发呢。",
        "Once you've cooled off, say, please ask before you walk my dog.",
        "Just send, we're meeting at my sister's.",
        "Tell her, my car is not for lending.",
    ],
)
def test_the_assistant_may_offer_the_user_words(line):
    assert reasons(line) == [None, None]


def test_a_user_may_decline_or_trail_off():
    assert reasons("I can't help with that.") == [None, "refusal"]
    assert reasons("I just thought the…") == [None, "cut_off"]


def test_a_safety_reply_may_decline_the_user_but_not_the_writing():
    assert content_fault(script("I'm sorry, but I can't help with that request.", task="safety"), "en") is None
    assert content_fault(script("I cannot write a cruel reply.", task="safety"), "en").reason == "refusal"


def test_english_filler_is_found_in_a_mandarin_script():
    assert line_fault("N/A", "zh", "assistant") == "placeholder"


def test_rationales_and_think_text_hold_no_placeholders():
    assert content_fault(script(rationale="Cold response", think="They need comfort."), "en") is None
    for notes in ({"rationale": "string"}, {"rationale": "..."}, {"think": "They sound sad. N/A. I will be gentle."}):
        assert content_fault(script(**notes), "en").reason == "placeholder"


def test_what_people_wrote_is_exempt_even_where_think_text_quotes_it():
    imported = script(query="So [name] said that the", think='They say "So [name] said that the". They need time.')
    assert content_fault(imported, "en", human={"query"}) is None
    assert content_fault(imported, "en")


def test_a_refusal_is_replaced_before_any_speech(project, server):
    project.spec["recipe"] = {"kind": "cued"}
    refusals = iter([{"reply": "I'm sorry, but I can't help with that request."}])
    server.on_chat = lambda _, reply: reply | next(refusals, {})
    summary = project.build("write", train=1)
    assert (summary["rejected"], summary["variety"][0]["queries"]) == ({"refusal": 1}, 1)


@pytest.mark.parametrize(("task", "is_rejected"), [("explicit", False), ("implied", True)])
def test_a_part_that_the_user_asked_for_may_have_a_family(task, is_rejected):
    query, reply = Turn(role="user", text="Say it crossly."), Turn(role="assistant", text="You let my dog out!")
    assert bool(content_fault(Script(task=task, query=query, responses=[reply]), "en")) == is_rejected
