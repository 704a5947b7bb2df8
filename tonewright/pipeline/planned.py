"""Plan a build once, although both the command and the pipeline ask for the plan."""

from tonewright.pipeline.build import BuildRequest
from tonewright.pipeline.planning.plan import BuildPlan
from tonewright.store.dataset import read_manifest


class PlannedRequest:
    """A `BuildRequest` that is planned at once, so that a bad spec is refused before anything starts."""

    def __init__(self, request: BuildRequest) -> None:
        self._request, self.folder, self.reuse = request, request.folder, request.reuse
        self._planned_for = read_manifest(self.folder)
        self._plan = request.plan()

    def plan(self) -> BuildPlan:
        """The same plan, unless another build published a version before this one took the dataset's lock."""
        return self._plan if read_manifest(self.folder) == self._planned_for else self._request.plan()
