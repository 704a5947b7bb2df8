"""`audiofolder`: a folder of clips a split, with the `metadata.jsonl` that Hugging Face `datasets` reads."""

import json

from tonewright.export.base import Format
from tonewright.export.output import Item
from tonewright.export.utterances import utterances

_KNOWN_SPLITS = ("train", "validation", "test")


class AudioFolder(Format):
    """Writes one clip and one metadata record for each spoken turn."""

    def add(self, item: Item) -> None:
        for target, fields in utterances(item):
            name = self.output.clip(item, target, item.split).removeprefix(f"{item.split}/")
            # No nulls: the loader refuses splits whose columns it reads as different types.
            filled = {key: "" if value is None else value for key, value in fields.items()}
            record = {"file_name": name} | filled | {"grade": fields["grade"] or 0}
            if self.output.tokenizer:
                is_reply = fields["role"] == "assistant"
                record["speech_tokens"] = json.dumps(self.output.reply_tokens(item, target)) if is_reply else ""
            self.output.record(f"{item.split}/metadata.jsonl", record)
        if item.split not in _KNOWN_SPLITS:
            item.notes.add("split_name")

    def finish(self) -> None:
        # Left to guess, `datasets` would merge `test_hard` into `test`.
        splits = [name.partition("/")[0] for name in self.output.records]
        files = [{"split": split, "path": f"{split}/**"} for split in splits]
        self.output.line(
            "README.md", f"---\nconfigs: {json.dumps([{'config_name': 'default', 'data_files': files}])}\n---"
        )
        self.output.line("README.md", "\nOne record a clip. `export.json` names the dataset and its licences.")
