"""The card that Tonewright 0.1.0 wrote, word for word. Whatever else stands in such a card is the user's."""

import json
import re
from collections.abc import Sequence
from typing import Any

from tonewright.schemas.manifest import Manifest

_CLAIMS = """\
- `emotion` is what was asked of the speech engine. `heard_emotion` is what the emotion model heard.
- `emotion_verified` is true where the two agree, and null where no model could check the label.
  The emotion model also chose which clips were kept, so it is not an independent witness.
- `grade` and `rationale` are the writing model's own. `grade_verified` is null where nothing checked them.
- `transcript` and `error_rate` come from a speech recogniser that was not shown the script.
- `provenance` lists every model, prompt, seed and take behind a row. `rejects/` holds what was dropped, and why."""
_HEARD = """\
## Clips heard as their label

The gate's listener chose the clips. The witness, if there was one, had no say, so a figure far below the gate's
suggests that the gate was merely pleased. Both are models. A blank is a label that the listener does not know."""
_PARTLY_IMPORTED = "A turn with an `import` step came, labelled, from the source named there. Models made the rest."


def first_card(manifest: Manifest) -> str:
    spec, counts = manifest.spec, manifest.counts
    # Files are listed by name: behind a glob, `datasets` serves a rebuilt dataset's old rows from its cache.
    files = [
        {"split": split, "path": [shard.path for shard in manifest.shards if shard.split == split]}
        for split in counts.splits
    ]
    header = {
        "pretty_name": spec["name"],
        "language": spec["languages"],
        "tags": ["audio", "speech", "empathy", "synthetic", "tonewright"],
        "configs": [{"config_name": "default", "data_files": files}],
    }
    splits = [[name, counts.splits[name], *_makers(split)] for name, split in spec["splits"].items()]
    is_imported = any(split.get("source") for split in spec["splits"].values())
    heard = [[name, h.clips, _share(h.gate, h.clips), _share(h.witness, h.clips)] for name, h in counts.heard.items()]
    credits = [[c.stage, c.model, (c.revision or "")[:16], c.licence or "not stated"] for c in manifest.credits]
    parts = [
        "\n".join(["---", *(f"{key}: {json.dumps(value)}" for key, value in header.items()), "---"]),
        f"# {_literal(spec['name'])}",
        f"{sum(counts.splits.values())} spoken dialogues, {counts.hours * 60:.1f} minutes of audio. "
        f"Version {manifest.version}, built {manifest.created} by Tonewright {manifest.code_version}. "
        + (_PARTLY_IMPORTED if is_imported else "Models wrote, spoke and labelled all of it."),
        _table(["Split", "Dialogues", "LLMs", "TTS", "Held out"], splits),
        '```python\nfrom datasets import load_dataset\n\nrow = load_dataset("path/to/this/folder")'
        f'["{next(iter(counts.splits))}"][0]\nrow["query"]["text"], row["query_audio"]["bytes"]  # FLAC\n```',
        f"## What the labels claim\n\n{_CLAIMS}",
        *([_HEARD, _table(["Emotion", "Clips", "Gate", "Witness"], heard)] if heard else []),
        "## Rejected scripts",
        _table(["Reason", "Count"], [list(pair) for pair in counts.rejected.items()]) if counts.rejected else "None.",
        "## Models, voices, sounds and licences",
        _table(["Stage", "Model", "Revision", "Licence"], credits),
        "A licence that is not stated was not given in the spec. Check it before you publish this data.",
    ]
    return "\n\n".join(parts) + "\n"


def _makers(split: dict[str, Any]) -> list[str]:
    llms, tts, held_out = (", ".join(split[key]) or "none" for key in ("llms", "tts", "held_out"))
    # An imported split may never have called the generators that its spec names.
    return ["imported", "imported", held_out] if split.get("source") else [llms, tts, held_out]


def _share(count: int | None, clips: int) -> str:
    return "" if count is None else f"{count / clips:.0%}"


def _table(head: list[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [head, ["---"] * len(head), *([_literal(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _literal(value: object) -> str:
    return re.sub(r"([\\`*\[\]<>|&]|\b_|_\b)", r"\\\1", " ".join(str(value).split()))
