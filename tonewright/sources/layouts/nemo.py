"""A NeMo manifest: JSON Lines with `audio_filepath`, `text`, and for segments `offset` and `duration`."""

from tonewright.sources.layouts.base import Table


def recognise(table: Table) -> None:
    if table.has("audio_filepath"):
        table.layout, table.columns = "NeMo manifest", {"audio": "audio_filepath"}
        table.folders += table.folders[0].parents[:1]  # manifests often have a folder of their own
