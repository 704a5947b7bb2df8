"""StyleTalk: a CSV file of spoken exchanges, with a style for each side, beside an `audio` folder."""

from tonewright.sources.layouts.base import Table


def recognise(table: Table) -> None:
    if table.has("curr_text", "res_text", "curr_audio_id"):
        table.layout, table.is_usable_as_text = "StyleTalk", True
        table.columns = {
            **{"text": "curr_text", "audio": "curr_audio_id", "history": "context", "group": "diag_id"},
            **{"emotion": "curr_emotion", "rate": "curr_speed", "volume": "curr_volume"},
            **{"reply": "res_text", "reply_audio": "res_audio_id", "reply_emotion": "res_emotion"},
        }
        table.values = {"friendly": None, "unfriendly": None, "excited": "happy"}  # the first two are no emotion
