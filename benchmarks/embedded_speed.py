"""A whole embedded build against a plain sequential script on the same models. Needs torch and transformers.

Usage: python benchmarks/embedded_speed.py [DIALOGUES] [LLM]

DIALOGUES is 8 by default. Allow 12 GB. The script runs the LLM and Whisper through
transformers, with the build's prompts, voices, gate and limits on takes and attempts. Both times include loading,
but not the models' first download and conversion.
"""

import json
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

from asr_speed import passes, whisper_pipeline
from loopback import measure

from tonewright import api
from tonewright.config.loader import load_spec
from tonewright.llm.base import json_schema
from tonewright.pipeline.planning.plan import make_plan
from tonewright.qc.checks.emotion import emotion_verdict
from tonewright.qc.text.screen import screen_script
from tonewright.tts.base import Line


def build(spec: Path) -> int:
    try:
        return api.build(spec, spec.with_name("dataset"))["splits"]["train"]
    except api.StoppedShort as stop:
        print(stop, file=sys.stderr)
        return stop.summary["splits"]["train"]


def plain_script(spec: Path) -> int:
    from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed

    plan = make_plan(load_spec(spec))
    recipe, limits, llm, engine = (
        plan.splits["train"].parts[0].recipe,
        plan.spec.qc,
        plan.backends.llms["llm"],
        plan.backends.tts["kokoro"],
    )
    source = llm.identity.model
    tokenizer = AutoTokenizer.from_pretrained(source, revision=llm.identity.revision)
    model = AutoModelForCausalLM.from_pretrained(source, revision=llm.identity.revision)
    recognise = whisper_pipeline(plan)
    set_seed(0)

    def write(slot, attempt):
        shape = recipe.shape(slot)
        messages = plan.part(slot).prompts.in_language(slot.language)["script"].render(recipe.variables(slot, attempt))
        messages[-1]["content"] += f"\n\nAnswer in json of this schema: {json.dumps(json_schema(shape))}"
        given = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, enable_thinking=False, return_dict=True, return_tensors="pt"
        )
        sampling = {"temperature": llm.settings.temperature, "max_new_tokens": llm.settings.max_tokens}
        (tokens,) = model.generate(**given, do_sample=True, **sampling)
        text = tokenizer.decode(tokens[given["input_ids"].shape[1] :], skip_special_tokens=True)
        with suppress(ValueError):
            reply = shape.model_validate_json(text[text.index("{") : text.rindex("}") + 1]).model_dump()
            (script,) = recipe.scripts(slot, attempt, reply)
            return None if screen_script(script, "en") else script
        return None

    def is_spoken(slot, turn) -> bool:
        voice = slot.user_voices[0] if turn.role == "user" else slot.assistant_voice
        for take in range(1, limits.takes + 1):
            clip = engine.speak(Line(turn.text, "en", voice.name, turn.emotion, take, take)).clip
            misheard = emotion_verdict(turn.emotion, plan.backends.checks.emotion.backend.listen(clip), limits)[1]
            if passes(plan, clip, turn.text, recognise(clip)) and not misheard:
                return True
        return False

    def is_filled(slot) -> bool:
        scripts = (write(slot, attempt) for attempt in range(1, limits.attempts + 1))
        return any(script and all(is_spoken(slot, turn) for _, turn in script.turns()) for script in scripts)

    return sum(map(is_filled, plan.splits["train"].slots()))


def main() -> None:
    size = int(sys.argv[1]) if len(sys.argv) > 1 else 8
    llm = {"kind": "embedded"} | ({"model": sys.argv[2]} if len(sys.argv) > 2 else {})
    print("| Way | Accepted | Minutes | A minute | Peak MB |\n|---|---|---|---|---|")
    rates = []
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder, "spec.yaml")
        prompts = {"script": "graded@2"}  # one request a script, as the plain script makes
        spec.write_text(
            json.dumps({"seed": 7, "llms": {"llm": llm}, "prompts": prompts, "splits": {"train": {"size": size}}})
        )
        measure(partial(api.doctor, spec))  # or the first way would fill the model cache for both
        for name, way in (("Tonewright", build), ("Plain script", plain_script)):
            cost = measure(partial(way, spec))
            minutes = cost.seconds / 60
            rates.append(cost.result / minutes)
            print(f"| {name} | {cost.result} | {minutes:.1f} | {rates[-1]:.2f} | {cost.peak_mb:.0f} |", flush=True)
    print(f"\n{rates[0] / rates[1]:.1f} times the rate." if rates[1] else "\nThe script accepted none: no ratio.")


if __name__ == "__main__":
    main()
