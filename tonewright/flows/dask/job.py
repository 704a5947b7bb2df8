"""What the driver tells the workers about a run, and how an error comes back. Neither holds a key."""

from dataclasses import dataclass, replace
from pathlib import Path

from tonewright import __version__, errors
from tonewright.config.loader import SpecFile
from tonewright.errors import BadInput, StoppedShort, TonewrightError
from tonewright.files.atomic import write_atomically
from tonewright.flows.dask.coordinator import Cause
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.pipeline.planning.requirements import SplitRequirements
from tonewright.schemas.base import digest

_MARK = "cluster-run"


@dataclass(frozen=True)
class Job:
    run: str
    work: Path
    file: SpecFile
    partition: dict[str, dict[str, str]]
    only_split: str | None
    copied: dict[str, SplitRequirements]
    makings: dict[str, str]

    @classmethod
    def announce(cls, run: str, work: Path, plan: BuildPlan) -> "Job":
        write_atomically(work / _MARK, run.encode())
        file = replace(plan.file, path=plan.file.path.absolute(), tree=None)
        made = list(plan.sounds)  # a resplit prepares one split alone
        only_split = made[0] if len(made) == 1 else None
        copied = {split: needs for split, needs in plan.needs.items() if split not in made}
        return cls(run, work.absolute(), file, plan.partition, only_split, copied, _makings(plan))

    def plan(self) -> BuildPlan:
        """On a worker. Raises BadInput unless it would make what the driver would."""
        mark = self.work / _MARK
        # Listing the folder makes a network file system drop what it remembers of it.
        if mark not in self.work.glob("*") or mark.read_text() != self.run:
            raise BadInput(f"It does not see the build in {self.work.parent}. Mount that folder at the same path.")
        plan = BuildPlan(self.file, self.partition, self.only_split, self.copied)
        for name, value in _makings(plan).items():
            if value != self.makings.get(name):
                raise BadInput(f"Its {name} differs from the driver's. Give every machine the same one.")
        return plan


def _makings(plan: BuildPlan) -> dict[str, str]:
    local = [backend for backend in plan.backends() if backend.runs_locally]
    return (
        {"version of Tonewright": __version__}
        | {f"prompt {prompt.id}": prompt.sha256 for prompt in plan.all_prompts()}
        | {f"model {each.identity.model} ('{each.name}')": digest(each.fingerprint, each.commits()) for each in local}
    )


def as_cause(error: BaseException, worker: str) -> Cause:
    """Only the words travel: a pickled error brings its causes along, and those may hold a request's key."""
    if isinstance(error, TonewrightError):
        return type(error).__name__, f"On the worker {worker}: {error}"
    remedy = "Check the path and the free space." if isinstance(error, OSError) else "Its log has the traceback."
    return StoppedShort.__name__, f"The worker {worker} failed with {type(error).__name__}: {error}. {remedy}"


def as_error(cause: Cause) -> TonewrightError:
    kind: type[TonewrightError] = getattr(errors, cause[0], StoppedShort)
    return kind(cause[1])
