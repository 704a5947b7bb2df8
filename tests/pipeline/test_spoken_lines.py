"""A build gives its engine each line in words, and never speaks one whose reading is unclear."""

import json


def test_lines_are_spoken_in_words_and_an_unclear_one_is_rejected(project):
    texts = ["Siobhan told me to call 911 at 7:30.", "The rent is due 3/4 and I am scared."]
    rows = [{"text": text, "emotion": "sad", "reply": "That sounds very hard."} for text in texts]
    (project.folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    project.spec |= {"pronunciations": {"Siobhan": "shiv-awn"}, "splits": {"train": {"source": "rows.jsonl"}}}
    project.build()
    (query,) = (row["query"] for row in project.rows())
    said = "shiv-awn told me to call nine one one at seven thirty."
    assert (query["text"], query["spoken_text"], query["transcript"], query["error_rate"]) == (texts[0], said, said, 0)
    (reject,) = project.rows("rejects")
    assert reject["reason"] == "unclear_reading"
    assert "tts" not in {step["stage"] for step in reject["provenance"]}
