"""How good are a spec's scripts, when an LLM that cannot be called from here writes them?

    python benchmarks/scripts.py render FOLDER --spec SPEC [--batch 10]
    python benchmarks/scripts.py replay FOLDER [--batch 10]
    python benchmarks/scripts.py blind FOLDER [--batch 20] [--limit N] [--scripts FILE]
    python benchmarks/scripts.py score FOLDER

`render` runs `build --until write` against a stand-in server, and writes its requests to FOLDER/requests/NAME.txt. The
outside LLM answers each file into FOLDER/answers/NAME.json. `replay` builds again on those answers, prints the figures,
and writes the requests that follow from them (retries, refinements, the judge). Repeat it until none is left.

`blind` writes FOLDER/packs/NAME.txt for a reader, who answers into FOLDER/readings/NAME.json and must not see the rest
of FOLDER. `--scripts` takes the scripts.jsonl of any other build instead. `score` compares the readings with the key.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

import blind_reading

from tonewright import api
from tonewright.audit.openings import words
from tonewright.audit.variety import as_table, measure_scripts
from tonewright.config.loader import load_spec
from tonewright.pipeline.planning.plan import make_plan
from tonewright.schemas.base import digest

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.standin import StandIn

ATTEMPTS = 30  # so that the stand-in's filler, which is often rejected, never leaves a build short
HEADER = """Below are {count} separate requests to a language model.
Answer each as that model, on its own, as if you had not seen the others.
Write one JSON object to {path}
Its keys are the request ids, and each value is your answer to that request, an object that fits the request's schema.
"""


def render(folder: Path, spec: Path, batch: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "spec.json").write_text(load_spec(spec).spec.model_dump_json(indent=1), encoding="utf-8")
    replay(folder, batch)


def replay(folder: Path, batch: int) -> None:
    answers, unanswered = blind_reading.read_answers(folder / "answers"), {}

    def on_chat(request: dict, filler: dict) -> dict | None:
        if request_id(request) not in answers:
            unanswered[request["seed"]] = request
        return answers.get(request_id(request))  # None lets the filler stand, so that the build goes on

    rows, pending = [], []
    for attempts in build(folder, on_chat):
        for row in attempts:
            if waiting := [unanswered[step["seed"]] for step in row["provenance"] if step.get("seed") in unanswered]:
                pending.append(waiting[0])  # all that follows it rests on filler
                break
            rows.append(row)
    scripts = [row for row in rows if "reason" not in row]
    for name, kept in (("scripts", scripts), ("rejects", [row for row in rows if "reason" in row])):
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in kept)
        (folder / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")
    print(f"Accepted rows: {len(scripts)}. Rejected: {dict(Counter(r['reason'] for r in rows if 'reason' in r))}")
    if scripts:
        print_figures(scripts)
    write_requests(folder, pending, batch)


def build(folder: Path, on_chat) -> list[list[dict]]:
    """Write the scripts afresh, with every LLM replaced by the stand-in. Gives each slot's rows, attempt by attempt."""
    spec, server = json.loads((folder / "spec.json").read_text(encoding="utf-8")), StandIn()
    server.on_chat = on_chat

    def standing_in(name: str) -> dict:
        return {"kind": "openai", "base_url": server.url, "model": f"outside-{name}", "family": f"outside-{name}"}

    spec["llms"] = {name: standing_in(name) for name in spec["llms"]}
    spec["qc"] |= {"judge": spec["qc"]["judge"] and standing_in("judge"), "attempts": ATTEMPTS}
    with tempfile.TemporaryDirectory() as work:
        (path := Path(work) / "spec.yaml").write_text(json.dumps(spec, ensure_ascii=False), encoding="utf-8")
        try:
            written = Path(api.build(path, Path(work) / "dataset", until="write")["scripts_file"])
        finally:
            server.close()
        splits, slots = make_plan(load_spec(path)).splits, defaultdict(list)
        for row in [*blind_reading.read_rows(written.with_name("rejects.jsonl")), *blind_reading.read_rows(written)]:
            slots[row["split"], row["slot"] // splits[row["split"]].parts[0].group_size].append(row)
    return [sorted(slots[slot], key=lambda row: row["attempt"]) for slot in sorted(slots)]


def request_id(request: dict) -> str:
    return digest(request["messages"], request["response_format"], request["seed"])[:10]


def write_requests(folder: Path, requests: list[dict], batch: int) -> None:
    """Replace the files of requests. A message or schema that recurs in a file is written out once."""
    for name in ("requests", "answers"):
        (folder / name).mkdir(exist_ok=True)
    for old in (folder / "requests").glob("*.txt"):
        old.unlink()
    for start in range(0, len(requests), batch):
        chosen, first_in = requests[start : start + batch], {}
        name = f"{start // batch + 1:03d}-{digest(list(map(request_id, chosen)))[:6]}"
        lines = [HEADER.format(count=len(chosen), path=folder / "answers" / f"{name}.json")]
        for request in chosen:
            lines.append(f"========== Request {(own := request_id(request))} ==========")
            parts = [(message["role"], message["content"]) for message in request["messages"]]
            if schema := request["response_format"].get("json_schema"):
                parts.append(("schema", json.dumps(schema["schema"], ensure_ascii=False)))
            for role, text in parts:
                first = first_in.setdefault(text, own) if role in ("system", "schema") else own
                lines.append(f"[{role}]\n{text if first == own else f'The same as in request {first}.'}\n")
        (folder / "requests" / f"{name}.txt").write_text("\n".join(lines), encoding="utf-8")
    print(f"{len(requests)} requests to answer, in {folder / 'requests'}" if requests else "No request is left.")


def print_figures(scripts: list[dict]) -> None:
    measured = measure_scripts(scripts)
    for entry in measured["variety"]:
        for name, here, people in as_table(entry):
            print(f"{entry['language']}: {name}: {here} (people: {people})")
    replies = [reply for row in scripts for reply in row.get("responses", []) if reply.get("grade")]
    if replies:
        lengths = [mean(len(words(r["text"])) for r in replies if r["grade"] == grade) for grade in (1, 2, 3, 4)]
        print(f"Mean length of grades 1 to 4: {[round(length, 1) for length in lengths]}")
        for name, probe in measured["shortcuts"].items():
            print(f"{name}: {probe}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["render", "replay", "blind", "score"])
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("--spec", type=Path)
    parser.add_argument("--batch", type=int, help="requests or dialogues in a file")
    parser.add_argument("--limit", type=int, help="dialogues to read, chosen at random")
    parser.add_argument("--scripts", type=Path)
    given = parser.parse_args()
    if given.action == "render":
        render(given.folder, given.spec or parser.error("render needs --spec"), given.batch or 10)
    elif given.action == "replay":
        replay(given.folder, given.batch or 10)
    elif given.action == "blind":
        rows = blind_reading.read_rows(given.scripts or given.folder / "scripts.jsonl")
        blind_reading.write_packs(given.folder, rows, given.batch or 20, given.limit)
    else:
        blind_reading.score(given.folder)
