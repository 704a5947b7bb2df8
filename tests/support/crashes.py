"""Cheap ways to crash at every step: a hook on changes to files, and a build that needs no Prefect."""

import errno
import gzip
import os
import subprocess
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from unittest import mock

from tonewright.config.loader import load_spec
from tonewright.pipeline.build import build
from tonewright.pipeline.next_version import NextVersion
from tonewright.pipeline.reuse.request import SpecBuild


@contextmanager
def before_each_change(folder, action):
    """Call `action` before a file or folder under `folder` is made, renamed, linked or removed."""

    def watched(name, operation):
        def wrapper(*arguments, **options):
            is_ours = any(str(path).startswith(f"{folder}/") for path in arguments[:2])
            if is_ours and Path(arguments[0]).exists() != (name == "mkdir"):  # or it would change nothing
                action()
            return operation(*arguments, **options)

        return wrapper

    with ExitStack() as stack:
        for name in ("rename", "replace", "link", "unlink", "mkdir", "rmdir"):
            stack.enter_context(mock.patch.object(os, name, watched(name, getattr(os, name))))
        yield


@contextmanager
def while_publishing(context):
    """Enter `context()` for as long as a build publishes and tidies up."""
    publish = NextVersion.publish

    def wrapper(*arguments):
        with context():
            return publish(*arguments)

    with mock.patch.object(NextVersion, "publish", wrapper):
        yield


@contextmanager
def publishing_with_a_full_disk(folder, states):
    """Have a build try to publish again and again, with the first change failing, then the second, and so on.

    A copy of what each failure leaves is appended to `states`.
    """
    publish = NextVersion.publish

    def wrapper(*arguments):
        start, changes = copy_with_links(folder, folder.with_name("before publishing")), []

        def fail():
            changes.append(None)
            if len(changes) == len(states) + 1:
                raise OSError(errno.ENOSPC, "No space left on device")

        while True:
            changes.clear()
            with before_each_change(folder, fail), suppress(OSError):
                published = publish(*arguments)
            if len(changes) <= len(states):
                return published
            states.append(folder.rename(folder.with_name(f"full-{len(states)}")))
            copy_with_links(start, folder)

    with mock.patch.object(NextVersion, "publish", wrapper):
        yield


def distinct(states):
    """Those that differ in their files' names or sizes."""

    def listing(folder):
        return frozenset(
            (path.relative_to(folder), path.is_file() and path.stat().st_size) for path in folder.rglob("*")
        )

    return list({listing(state): state for state in states}.values())


def copy_with_links(source, target):
    subprocess.run(["cp", "-a", source, target], check=True)
    return target


@contextmanager
def states_of(folder, states):
    """Append a copy of `folder` before each change. Nothing has been cleaned up in it, as after kill -9."""

    def copy():
        states.append(copy_with_links(folder, folder.with_name(f"killed-{len(states)}")))

    with before_each_change(folder, copy):
        yield


def plain_build(project, remake=(), **sizes):
    """The whole pipeline in this process, without Prefect, the report, or waiting for the disk."""
    with mock.patch.object(os, "fsync", lambda _: None):
        return build(SpecBuild(load_spec(project.save(**sizes)), project.out, tuple(remake)), _PlainRunner())


def journal_texts(project):
    """The text of each file of the journal."""
    paths = sorted(project.out.glob(".work/journal/[0-9]*"))
    return [(gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()).decode() for path in paths]


class _PlainRunner:
    window = 1

    def task(self, name, work):
        return work()

    def table(self, *_):
        pass

    @contextmanager
    def executor(self, version):
        self._context = version.context
        yield self, lambda: None

    def submit(self, stage, drafts):
        (done := Future()).set_result(stage.run(self._context, drafts))
        return done

    def poll(self):
        pass
