"""Run a build inside a flow: one task a batch, then the overlap audit, then the commit."""

import logging
import sqlite3
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from prefect.artifacts import create_table_artifact
from prefect.exceptions import TerminationSignal

from tonewright.audit.database import Files, connect
from tonewright.audit.overlap import describe, find_overlap, read_sides
from tonewright.errors import CheckFailed, StoppedShort, TonewrightError
from tonewright.flows.executor import executor_for
from tonewright.flows.interrupts import exit_after_drain
from tonewright.flows.progress import progress_display
from tonewright.pipeline.build import Build
from tonewright.schemas.dialogue import Dialogue, Reject
from tonewright.schemas.manifest import Manifest
from tonewright.store.dataset import MANIFEST, exclusive
from tonewright.web.report.page import REPORT, write_report

log = logging.getLogger(__name__)


def run_build(
    folder: Path, open_build: Callable[[ExitStack], Build], until: str | None, progress: bool
) -> dict[str, Any]:
    try:
        with exclusive(folder), ExitStack() as resources:
            build = open_build(resources)
            try:
                outcome = _finish(build, until, progress)
            except TonewrightError as error:
                error.summary = build.summary()
                with suppress(OSError):  # the first fault is the one to tell
                    error.summary["rejects_file"] = str(build.save_unpublished(Reject)[0])
                raise
            summary = build.summary() | outcome
            resources.close()  # frees the models for the report
            if not until:
                _refresh_report(folder)
            return summary
    except (OSError, sqlite3.OperationalError) as error:
        raise StoppedShort(
            f"Cannot use {folder} or the model cache: {error}. Check the path and the free space."
        ) from error


def _finish(build: Build, until: str | None, progress: bool) -> dict[str, Any]:
    try:
        _make(build, until, progress)
    finally:
        rows = [row | {"rejected": str(row["rejected"] or "")} for row in build.stats.by_label()]
        _leave_artifact(rows, "tonewright-yield", "Accepted and rejected scripts by label")
    if until:
        build.save_unpublished(Reject)
        path, scripts = build.save_unpublished(Dialogue)
        return {"scripts": scripts, "scripts_file": str(path)}
    manifest = build.stage()
    _audit(build, manifest)
    return {"version": build.publish(manifest).version}


def _make(build: Build, until: str | None, progress: bool) -> None:
    gateway = build.context.gateway
    with executor_for(build.context) as executor, progress_display(build.stats, gateway.made, progress) as redraw:
        try:
            build.make(executor, speaks=not until, on_tick=redraw)
        except (KeyboardInterrupt, TerminationSignal) as cause:
            gateway.abandon_unpaid_work()
            exit_after_drain(cause, executor.has_remote_in_flight)
            raise


def _audit(build: Build, manifest: Manifest) -> None:
    overlap = []
    if len(manifest.counts.splits) > 1:
        with connect(Files([build.locate(shard.path) for shard in manifest.shards])) as database:
            overlap = find_overlap(read_sides(database, manifest.held_out))
    rows = [{"kind": entry["kind"], "leak": entry["held_out"], "finding": describe(entry)} for entry in overlap]
    nothing = [{"kind": "none", "leak": False, "finding": "no two splits share anything"}]
    _leave_artifact(rows or nothing, "tonewright-audit", "What the splits share")
    if leaks := [
        f"{describe(entry)}, as in {', '.join(entry['samples'][:6])}." for entry in overlap if entry["held_out"]
    ]:
        raise CheckFailed(
            "\n".join(
                [
                    "Nothing was published, because something held out is shared.",
                    *leaks,
                    "If an endpoint answered as another model, mend it, then set a new `revision` on it to ask again.",
                ]
            )
        )


def _refresh_report(folder: Path) -> None:
    """The version is published by now, whatever becomes of its page."""
    page = folder / REPORT
    try:
        if not page.is_file() or page.stat().st_mtime_ns <= (folder / MANIFEST).stat().st_mtime_ns:
            page.unlink(missing_ok=True)  # no page is better than an earlier version's
            write_report(folder)
    except Exception as error:
        log.warning("The dataset is published, but without %s: %s. `tonewright report` tries again.", REPORT, error)


def _leave_artifact(rows: list[dict[str, Any]], key: str, description: str) -> None:
    try:
        create_table_artifact(rows, key, description)
    except Exception as error:  # no fault of Prefect's server is worth a finished build
        log.warning("Prefect did not store the artifact %s: %s", key, error)
