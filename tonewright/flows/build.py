"""The build as a Prefect flow: one task a batch, with all reuse left to the journal."""

import sqlite3
from pathlib import Path
from typing import Any, cast

from prefect import flow, task
from prefect.cache_policies import NO_CACHE
from prefect.task_runners import ThreadPoolTaskRunner
from prefect.utilities.annotations import opaque

from tonewright.errors import StoppedShort
from tonewright.pipeline.build import Build, open_build
from tonewright.pipeline.conveyor import WINDOW, Pending, Submit
from tonewright.pipeline.progress import progress_display
from tonewright.pipeline.speak import speak_batch
from tonewright.pipeline.spec_file import load_spec
from tonewright.pipeline.write import write_batch
from tonewright.schemas.dialogue import Dialogue, Reject

_write = task(name="write", cache_policy=NO_CACHE, persist_result=False)(write_batch)
_speak = task(name="speak", cache_policy=NO_CACHE, persist_result=False)(speak_batch)


@flow(name="tonewright-build", persist_result=False)
def build_flow(spec: str, out: str, until: str | None = None, progress: bool = False) -> dict[str, Any]:
    """Its parameters are stored on the Prefect server, so they are only paths."""
    try:
        with open_build(load_spec(spec), Path(out)) as build:
            return _run(build, until, progress)
    except (OSError, sqlite3.OperationalError) as error:
        raise StoppedShort(f"Cannot write in {out} or in the cache: {error}. Check the free space.") from error


def _run(build: Build, until: str | None, progress: bool) -> dict[str, Any]:
    try:
        # Leaving the runner waits for its tasks, so results in flight reach the journal before it closes.
        with (
            progress_display(build.tally, build.shop.caller.made, progress) as redraw,
            ThreadPoolTaskRunner[Any](max_workers=WINDOW) as runner,
        ):

            def submitter(stage: Any) -> Submit:
                return lambda drafts: cast(
                    Pending, runner.submit(stage, {"shop": opaque(build.shop), "drafts": opaque(drafts)})
                )

            build.make(submitter(_write), None if until else submitter(_speak), redraw)
    except StoppedShort as stop:
        stop.summary = build.summary() | {"rejects_file": str(build.save_unpublished(Reject)[0])}
        raise
    if until:
        build.save_unpublished(Reject)
        path, scripts = build.save_unpublished(Dialogue)
        return build.summary() | {"scripts": scripts, "scripts_file": str(path)}
    return build.summary() | {"version": build.publish().version}
