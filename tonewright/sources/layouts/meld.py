"""MELD: a CSV file of utterances, whose clips are named for their dialogue and their place in it."""

from tonewright.sources.layouts.base import Table

_FOLDERS = {"train": "train_splits", "dev": "dev_splits_complete", "test": "output_repeated_splits_test"}


def recognise(table: Table) -> None:
    if not table.has("utterance", "dialogue_id", "utterance_id", "season", "episode"):
        return
    table.layout, table.is_usable_as_text = "MELD", True
    # Its times are those in the episode, and the clips are already cut.
    table.columns = {"text": "utterance", "audio": "clip", "group": "dialogue", "start": None, "end": None}
    # Each split numbers its dialogues from 0, so only its own folder may be searched.
    name = table.file_name.lower()
    split, home = next((split for split in _FOLDERS if split in name), name), table.folders[0]
    table.folders = [home / _FOLDERS.get(split, split), home / split, home / split / _FOLDERS.get(split, ""), home]
    is_converted = any(any(folder.glob("dia*_utt*.wav")) for folder in table.folders)
    for _, cells, _ in table.records:
        # The dyadic edition renumbers its dialogues, but not its clips.
        dialogue, utterance = (cells.get(f"old_{key}", cells.get(key)) for key in ("dialogue_id", "utterance_id"))
        cells["clip"] = f"dia{dialogue}_utt{utterance}.{'wav' if is_converted else 'mp4'}"
        cells["dialogue"] = f"{split} {dialogue}"
    del table.names
