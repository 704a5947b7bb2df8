"""How busy a build keeps remote back ends.

Usage: python benchmarks/throughput.py [SIZE]

SIZE scripts (default 10,000, enough for a build to start its workers) against the bare `openai` client at 0.2 s of
latency, and a fifth as many at 1 s. Then a whole build of SIZE / 25 dialogues against its slowest endpoint's limit.
"""

import asyncio
import sys
import tempfile
from functools import partial
from pathlib import Path

from loopback import measure, project, stand_in

CONCURRENCY = 64
# Seconds a request and seats. A dialogue takes one script and five clips, so the TTS is the slowest.
ENDPOINTS = {"llm": (2.0, 32), "tts": (1.0, 24), "asr": (0.2, 16)}
SETTINGS = {"defaults": True, "`max_similarity: null`": False}  # whether turns are compared by meaning


def bare_client(url: str, size: int) -> None:
    """The requests that a build would send, with nothing done to the replies."""
    from openai import AsyncOpenAI

    from tonewright.config.loader import load_spec
    from tonewright.llm.base import json_schema
    from tonewright.pipeline.planning.plan import make_plan

    with tempfile.TemporaryDirectory() as folder:
        plan = make_plan(load_spec(project(Path(folder), url).save()))
    part = plan.splits["train"].parts[0]
    slot, recipe = part.sampler.slot(0), part.recipe
    messages = part.prompts.in_language(slot.language)["script"].render(recipe.variables(slot, 1))
    wanted = {"type": "json_schema", "json_schema": {"name": "Script", "schema": json_schema(recipe.shape(slot))}}

    async def ask_all() -> None:
        seeds = iter(range(size))
        async with AsyncOpenAI(base_url=url, api_key="no-key") as client:

            async def keep_asking() -> None:
                for seed in seeds:
                    await client.chat.completions.create(
                        model="deepseek-flash", messages=messages, response_format=wanted, seed=seed
                    )

            await asyncio.gather(*(keep_asking() for _ in range(CONCURRENCY)))

    asyncio.run(ask_all())


def script_stage(folder: Path, size: int, latency: float) -> None:
    with stand_in(llm=latency) as server:
        measure(partial(bare_client, server.url, size))
        bare = server.steady_rates()["llm"]
        for number, (name, default_checks) in enumerate(SETTINGS.items()):
            ours = project(folder / f"{latency}-{number}", server.url, default_checks)
            ours.llm["concurrency"] = CONCURRENCY
            measure(partial(ours.build, "write", train=size))
            show(f"Scripts at {latency:g} s, {name}, against the bare client", server.steady_rates()["llm"], bare)


def whole_build(folder: Path, size: int) -> None:
    with stand_in(**{stage: latency for stage, (latency, _) in ENDPOINTS.items()}) as server:
        ours = project(folder / "whole", server.url, default_checks=True)
        for stage, settings in {"llm": ours.llm, "tts": ours.tts, "asr": ours.qc["asr"]}.items():
            settings["concurrency"] = ENDPOINTS[stage][1]
        measure(partial(ours.build, train=size))
        rate, limit = server.steady_rates()["tts"], ENDPOINTS["tts"][1] / ENDPOINTS["tts"][0]
    show("A whole build's clips, against the TTS's limit", rate, limit)


def show(name: str, rate: float, yardstick: float) -> None:
    print(f"| {name} | {rate:.1f} | {yardstick:.1f} | {rate / yardstick:.0%} |", flush=True)


def main() -> None:
    size = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
    print("| Requests a second | Tonewright | Yardstick | Ratio |\n|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as name:
        for latency in (1.0, 0.2):
            script_stage(Path(name), round(size * 0.2 / latency), latency)
        whole_build(Path(name), max(1, size // 25))


if __name__ == "__main__":
    main()
