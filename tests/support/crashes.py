"""Cheap ways to crash at every step: a hook on changes to files, and a build that needs no Prefect."""

import gzip
import os
import subprocess
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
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
    """The whole pipeline in this process, without Prefect and the report."""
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
