"""What the driver tells the workers about a run, and how an error comes back. Neither holds a key."""

from dataclasses import dataclass, replace
from pathlib import Path

from tonewright import __version__, errors
from tonewright.config.loader import SpecFile
from tonewright.errors import BadInput, StoppedShort, TonewrightError
from tonewright.files.atomic import write_atomically
from tonewright.pipeline.planning.pins import PromptPins
from tonewright.pipeline.planning.plan import BuildPlan, make_plan
from tonewright.pipeline.planning.requirements import SplitRequirements
from tonewright.pipeline.planning.separation.published_usage import PublishedUsage
from tonewright.schemas.base import digest

Cause = tuple[str, str]  # an error's class and message

_MARK = "cluster-run"


@dataclass(frozen=True)
class Job:
    """What a worker needs to make the driver's plan again, and the `versions` of code, prompts and models to match."""

    run: str
    work: Path
    file: SpecFile
    partition: dict[str, dict[str, str]]
    copied: dict[str, SplitRequirements]
    usage: PublishedUsage
    pins: PromptPins
    first_slots: dict[str, dict[str, int]]
    assistants: dict[str, dict[str, dict[str, str]]]
    versions: dict[str, str]

    @classmethod
    def announce(cls, run: str, work: Path, plan: BuildPlan) -> "Job":
        """Describe the run, and leave a file by which workers know that they see the same folder."""
        write_atomically(work / _MARK, run.encode())
        file = replace(plan.file, path=plan.file.path.absolute(), tree=None)
        pins = replace(plan.pins, folder=plan.pins.folder and plan.pins.folder.absolute())
        planned_with = plan.partition, dict(plan.copied), plan.usage, pins, plan.first_slots, plan.assistants
        return cls(run, work.absolute(), file, *planned_with, _versions(plan))

    def plan(self) -> BuildPlan:
        """Make the plan on a worker. Raises BadInput if its folder or versions differ from the driver's."""
        mark = self.work / _MARK
        # Listing the folder makes a network file system drop what it remembers of it.
        if mark not in self.work.glob("*") or mark.read_text() != self.run:
            raise BadInput(f"It does not see the build in {self.work.parent}. Mount that folder at the same path.")
        plan = make_plan(
            self.file, self.partition, self.copied, self.usage, self.pins, self.first_slots, self.assistants
        )
        for name, value in _versions(plan).items():
            if value != self.versions.get(name):
                raise BadInput(f"Its {name} differs from the driver's. Give every machine the same one.")
        return plan


def _versions(plan: BuildPlan) -> dict[str, str]:
    local = [backend for backend in plan.in_use if backend.runs_locally]
    return (
        {"version of Tonewright": __version__}
        | {f"prompt {prompt.id}": prompt.sha256 for prompt in plan.prompts()}
        | {f"model {each.identity.model} ('{each.name}')": digest(each.fingerprint, each.commits()) for each in local}
    )


def as_cause(error: BaseException, worker: str | None = None) -> Cause:
    """An error as plain text. A pickled error would bring its causes along, which may hold a request's key.

    `worker` is the address of a cluster's worker.
    """
    if isinstance(error, TonewrightError):
        return type(error).__name__, f"On the worker {worker}: {error}" if worker else str(error)
    traceback = "Its log has the traceback." if worker else "With `engine.processes: 1`, a build shows the traceback."
    remedy = "Check the path and the free space." if isinstance(error, OSError) else traceback
    who = f"The worker {worker}" if worker else "A worker process"
    return StoppedShort.__name__, f"{who} failed with {type(error).__name__}: {error}. {remedy}"


def as_error(cause: Cause) -> TonewrightError:
    kind: type[TonewrightError] = getattr(errors, cause[0], StoppedShort)
    return kind(cause[1])
