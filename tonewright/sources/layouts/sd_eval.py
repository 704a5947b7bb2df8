"""SD-Eval: a JSON array for each subset, whose `info` is an emotion, an age, a background sound or an accent."""

from tonewright.sources.layouts.base import Table
from tonewright.sources.spellings import mostly_emotions


def recognise(table: Table) -> None:
    if not table.has("wav_path", "transcript", "target", "info"):
        return
    # `target` holds an LLM's replies, which are not imported as if people had written them.
    table.layout, table.columns = "SD-Eval", {"text": "transcript", "audio": "wav_path"}
    table.folders += [folder / "audio_data" for folder in (table.folders[0], table.folders[0].parent)]
    found = {record.cells.get("info", "") for record in table.records}
    if mostly_emotions(found):
        table.columns["emotion"] = "info"
    elif found <= {"child", "adult"}:
        table.columns["age"] = "info"
    elif all("test-env" in record.cells.get("wav_path", "") for record in table.records):
        table.columns["scene"] = "info"
