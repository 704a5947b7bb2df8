"""Mandarin transcripts against their scripts, and the Whisper that hears each language."""

import pytest
from support.standin import hear

from tonewright import api
from tonewright.config.loader import load_spec
from tonewright.pipeline.planning.plan import make_plan
from tonewright.qc.asr.whisper import Whisper
from tonewright.qc.base import Transcript
from tonewright.qc.text.words import compare_words


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("我会陪着你，别着急。", "我會陪著妳別著急"),
        ("这里为什么这么干净？", "這裏為甚麼這麼乾淨?"),
        ("“好吧……”他说——真的！", "好 吧 他 说 真 的"),
        ("我等了３５分钟", "我等了三十五分钟"),
        ("观察三十年来的曲线", "觀察30年來的曲線"),
        ("一九九零年后出生", "1990年后出生"),
        ("二〇二四年三月五日", "2024-03-05"),
        ("二零二四年三月五号", "2024 年 3 月 5 号"),
        ("两千年前", "2000年前"),
        ("他是九零后", "他是90后"),
        ("我有两个孩子", "我有2个孩子"),
        ("花了一万两千五百块", "花了12,500块"),
        ("房租一千五", "房租1500"),
        ("房租一千五百", "房租1500"),
        ("三点五万", "3.5万"),
        ("三十五万", "35万"),
        ("涨了百分之十二点五", "涨了12.5％"),
        ("三分之一的人", "1/3的人"),
        ("下午三点半见", "下午3:30见"),
        ("八点零五分", "8:05"),
        ("快打幺二零", "快打120"),
        ("一百二十个", "120个"),
        ("一三八零零一三八零零零", "13800138000"),
        ("零下五度", "-5℃"),
        ("跑了五公里，瘦了两千克", "跑了5km，瘦了2 KG"),
        ("跑了五km", "跑了5km"),
        ("三到五天", "3-5天"),
        ("二十块", "￥20"),
        ("我的iPhone 15坏了", "我的 ＩＰＨＯＮＥ十五坏了"),
        ("这个app很OK", "这个A P P很okay"),
        ("我说I'm fine", "我说 I am fine。"),
    ],
)
def test_two_spellings_of_one_utterance_agree(one, other):
    assert compare_words(one, other, "zh").rate == compare_words(other, one, "zh").rate == 0


@pytest.mark.parametrize(
    ("script", "transcript", "errors", "words"),
    [
        ("我等了35分钟", "我等了三五分钟", 1, 8),
        ("我等了35分钟", "我等了45分钟", 1, 8),
        ("一百零五个", "150个", 1, 5),
        ("涨了5%", "涨了五", 3, 6),
        ("跑了五公里", "跑了5kg", 1, 5),
        ("三点半见", "3:20见", 2, 4),
        ("明天的deadline太紧", "明天的headline太紧", 1, 6),
        ("这个project plan不行", "这个project不行", 1, 6),
        ("别难过", "（咳嗽）别难过【音乐】啊", 1, 3),
        ("9" * 5000, "", 5000, 5000),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_character_or_an_english_word_is_one_token(script, transcript, errors, words):
    found = compare_words(script, transcript, "zh")
    assert (found.errors, found.words) == (errors, words)


def whisper(draft, **settings):
    draft.qc["asr"] = {"kind": "whisper", **settings}
    return make_plan(load_spec(draft.save())).backends.checks.words.backend


@pytest.mark.parametrize(
    ("settings", "sizes"),
    [
        ({}, ["base", "small", "base"]),
        ({"model": "openai/whisper-tiny"}, ["tiny", "tiny", "tiny"]),
        ({"model": {"en": "openai/whisper-tiny", "zh": "openai/whisper-medium"}}, ["tiny", "medium", "base"]),
        ({"model": {"EN": "openai/whisper-tiny", "zh-CN": "openai/whisper-medium"}}, ["tiny", "medium", "base"]),
    ],
)
def test_each_language_is_credited_to_its_own_model(draft, settings, sizes):
    asr = whisper(draft, **settings)
    models = [asr.for_language(language).identity.model for language in ("en", "zh", "de")]
    assert models == [f"openai/whisper-{size}" for size in sizes]


def test_a_language_keeps_its_keys_whatever_hears_the_others(draft):
    assert whisper(draft).fingerprint == whisper(draft, model="openai/whisper-base").fingerprint


def test_rows_name_the_model_that_heard_them_and_a_new_one_redoes_its_language_alone(project, monkeypatch):
    ran = set()

    def transcribe(self, clip, language, quick=False):
        ran.add((language, self.source.name))
        return Transcript(transcript=hear(clip.encode()))

    monkeypatch.setattr(Whisper, "transcribe", transcribe)
    project.spec |= {"languages": ["en", "zh"], "labels": {"emotion": ["sad"]}}
    project.qc["asr"] = "whisper"
    project.build(train=2)
    named = {(row["language"], s["model"]) for row in project.rows() for s in row["provenance"] if s["stage"] == "asr"}
    assert named == ran == {("en", "openai/whisper-base"), ("zh", "openai/whisper-small")}

    ran.clear()
    project.qc["asr"] = {"kind": "whisper", "model": {"zh": "openai/whisper-medium"}}
    assert project.build(remake="train")["made"]["tts"] == 0
    assert ran == {("zh", "openai/whisper-medium")}


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"revision": "abc"}, r"qc\.asr\.revision: belongs to one model"), ({"model": {"zh": "./gone"}}, r"model\.zh: ")],
)
def test_a_bad_choice_of_model_names_its_key(draft, settings, message):
    with pytest.raises(api.BadInput, match=message):
        whisper(draft, **settings)
