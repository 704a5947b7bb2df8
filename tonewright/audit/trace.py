"""One sample's whole history, from the dataset's shards and prompts alone."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tonewright.audit.database import Files, connect, records
from tonewright.audit.rewordings import earlier_wording_steps, refused_rewording
from tonewright.errors import BadInput
from tonewright.prompts.template import Prompt
from tonewright.schemas.dialogue import Step


def trace_sample(folder: Path, sample_id: str) -> dict[str, Any]:
    with connect(Files.listed(folder)) as database:
        found = records(database, "FROM dialogues WHERE id = ?", sample_id)
        found = found or records(database, "FROM rejects WHERE id = ?", sample_id)
        if not found:
            near = records(database, "SELECT id FROM dialogues ORDER BY levenshtein(id, ?), id LIMIT 1", sample_id[:99])
            hint = f"The nearest is {near[0]['id']}. " if near else ""
            raise BadInput(f"{folder} has no row '{sample_id}'. {hint}An earlier version's rows are under versions/.")
        row = found[0]
        rejects = records(
            database,
            "SELECT id, attempt, reason, detail FROM rejects WHERE split = ? AND slot = ? AND id <> ? "
            "ORDER BY attempt, len(provenance)",
            *(row[name] for name in ("split", "slot", "id")),
        )
    steps = [Step.model_validate(step) for step in row["provenance"]]
    earlier, refused = earlier_wording_steps(steps), refused_rewording(steps, row.get("reason"))
    for number, step in enumerate(row["provenance"]):
        step["of_earlier_wording"] = number in earlier
        step["params"] = json.loads(step["params"])
        if step["prompt"]:
            step |= _rendered(folder, step)
    return row | {"slot_rejects": rejects, "refused_rewording": refused and asdict(refused)}


def _rendered(folder: Path, step: dict[str, Any]) -> dict[str, Any]:
    """The step's messages as they were sent, or why they cannot be rebuilt."""
    try:
        prompt = Prompt(folder / "prompts" / Path(f"{step['prompt']}.jinja").name)
        if prompt.sha256 != step["prompt_sha256"]:
            raise BadInput(f"{prompt.path} was changed after this row was made.")
        messages = prompt.render(step["params"].get("variables", {}))
        messages[-1]["content"] += step["params"].get("prompt_suffix", "")
        return {"messages": messages}
    except BadInput as error:
        return {"messages": None, "prompt_fault": str(error)}
