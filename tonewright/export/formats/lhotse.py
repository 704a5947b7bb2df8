"""`lhotse`: a manifest of cuts a split, written without Lhotse, which needs torch."""

import io

import soundfile

from tonewright.export.base import Format
from tonewright.export.output import Item
from tonewright.export.utterances import utterances

_SUPERVISION = {"text": "text", "language": "language", "voice": "speaker", "gender": "gender"}


class Lhotse(Format):
    """Writes one MonoCut for each spoken turn, with its labels in the supervision."""

    def add(self, item: Item) -> None:
        for target, fields in utterances(item):
            name, header = f"{item.key}-{target}", soundfile.info(io.BytesIO(item.clips[target]))
            known = {key: value for key, value in fields.items() if value is not None}
            if self.output.tokenizer and fields["role"] == "assistant":
                known["speech_tokens"] = self.output.reply_tokens(item, target)
            duration = header.frames / header.samplerate
            whole = {"id": name, "start": 0.0, "duration": duration, "channel": 0}
            supervision = {theirs: known.pop(ours) for ours, theirs in _SUPERVISION.items() if ours in known}
            path = self.output.absolute(self.output.clip(item, target))
            recording = {
                "id": name,
                "sources": [{"type": "file", "channels": [0], "source": path}],
                "sampling_rate": header.samplerate,
                "num_samples": header.frames,
                "duration": duration,
                "channel_ids": [0],
            }
            cut = whole | {
                "supervisions": [whole | {"recording_id": name, **supervision, "custom": known}],
                "recording": recording,
                "custom": {"dialogue_id": item.row.id},
                "type": "MonoCut",
            }
            self.output.record(f"cuts_{item.split}.jsonl", cut)
