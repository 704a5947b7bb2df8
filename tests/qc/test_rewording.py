"""A reworded turn still says what later text relies on."""

import pytest

from tonewright.qc.text.rewording import lost_name_fault, misheard_words, rewording_fault, words_to_keep
from tonewright.schemas.dialogue import Script, Turn

QUERY = "Siobhan cancelled our trip to Leeds after 3 weeks of planning."
SCRIPT = Script(
    query=Turn(role="user", text=QUERY),
    responses=[
        Turn(role="assistant", text="Frankly, trips are overrated.", grade=1, rationale="It calls trips overrated."),
        Turn(role="assistant", text="Frankly, that stings. Did Siobhan say why?", grade=4, rationale="It asks."),
    ],
)


def test_the_words_to_keep_are_those_that_later_text_uses_and_numbers():
    assert words_to_keep(SCRIPT, "query", "en") == ["siobhan", "trip", "three"]


@pytest.mark.parametrize(
    ("target", "text", "is_kept"),
    [
        ("query", "After three weeks of planning, Siobhan called off our trip.", True),
        ("query", "My friend cancelled our trip to Leeds after 3 weeks of planning.", False),
        ("query", "Siobhan cancelled our trip to Leeds after weeks of planning.", False),
        ("query", "Siobhan loved all 3 trips.", False),
        ("response-1", "Honestly, a trip is overrated.", True),
        ("response-1", "Who needs a holiday anyway?", False),
        ("response-2", "Ouch. What was her reason?", True),
    ],
)
def test_a_rewording_is_refused_if_it_drops_them(target, text, is_kept):
    assert (rewording_fault(SCRIPT, target, text, "en") is None) == is_kept


@pytest.mark.parametrize(
    ("transcript", "misheard"),
    [
        ("Siobhan cancelled our trip to leads after three weeks of planting", ["planning"]),
        ("Siobhan can sell the trip to Leeds after 3 weeks of of planning", ["cancelled our"]),
        (QUERY, []),
        (None, []),
    ],
)
def test_the_words_to_change_are_those_that_were_misheard(transcript, misheard):
    assert misheard_words(Turn(role="user", text=QUERY, transcript=transcript), "en") == misheard


def test_the_rewording_request_names_the_misheard_words(project, server):
    project.spec["recipe"] = "cued"
    project.qc |= {"takes": 1}
    line, asked = "Oh, that is a truly rotten piece of luck for you.", []

    def on_chat(request, reply):
        if "text" not in reply:
            return reply | {"reply": line}
        asked.append(request["messages"][-1]["content"])
        return {"text": line.replace("truly", "very")}

    server.on_chat = on_chat
    server.on_speech = lambda request: line.replace("truly", "ghoul") if request["input"] == line else None
    project.build(train=1)
    assert [content.splitlines()[-1] for content in asked] == ['Say this another way: ["truly"]']
    assert project.rows()[0]["responses"][0]["text"] == line.replace("truly", "very")


def test_a_free_rewording_still_keeps_the_names_that_later_text_uses():
    assert lost_name_fault(SCRIPT, "query", "Siobhan called off the holiday.", "en") is None
    assert lost_name_fault(SCRIPT, "query", "My friend called off the trip.", "en")


def test_later_turns_and_think_text_count_in_mandarin_too():
    turns = [Turn(role="user", text="豆豆昨晚跑丢了。"), Turn(role="assistant", text="别急，去公园找过吗？")]
    script = Script(history=turns, query=Turn(role="user", text="公园没有。"), think="要帮忙找豆豆。")
    assert rewording_fault(script, "history-1", "昨晚豆豆跑不见了。", "zh") is None
    assert rewording_fault(script, "history-1", "小狗昨晚跑丢了。", "zh")
    assert rewording_fault(script, "history-2", "别急，去外面找过吗？", "zh")


def test_a_query_that_cannot_be_said_with_its_names_gets_a_new_script(project, server):
    project.spec["recipe"] = {"kind": "trajectory", "exchanges": 2}
    project.qc |= {"takes": 1, "rewordings": 1}
    first = iter([{"user": QUERY, "assistant": "Did Siobhan say why?"}])

    def on_chat(request, reply):
        if "text" in reply:
            assert "must stay: siobhan, three" in request["messages"][-1]["content"]
            return {"text": QUERY.replace("Siobhan", "My friend")}
        return reply | {"turn1": reply["turn1"] | next(first, {})}

    server.on_chat = on_chat
    server.on_speech = lambda request: "not what was asked for" if request["input"].startswith("Siobhan") else None
    assert project.build(train=1)["rejected"]["lost_words"] == 1
    (row,) = project.rows()
    assert row["attempt"] == 2
