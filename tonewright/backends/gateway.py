"""The one way to call a model: the journal first, then the budget, then the back end."""

import json
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from tonewright import __version__
from tonewright.backends.base import Backend
from tonewright.backends.hub.hugging_face import is_outdated
from tonewright.backends.rate_limit import RUN_STOPPED
from tonewright.backends.secrets import without_secrets
from tonewright.errors import BackendDown, BadOutput, PromptFlagged, StoppedShort, Unanswered
from tonewright.schemas.base import digest
from tonewright.schemas.dialogue import Step
from tonewright.schemas.step_params import StepParams
from tonewright.store.failures import FailedCall, has_failed, note_failed, note_replaced, why_replaced, why_unusable
from tonewright.store.journal import Journal

R = TypeVar("R", bound=BaseModel)

# One input can break a back end; this many in a row cannot be the inputs' fault.
_FAILURES_IN_A_ROW = 8
_AMOUNTS = ("cost", "input_tokens", "output_tokens")

# Set in a thread that goes through an attempt which an earlier run has used up. Its unusable answers then stand.
IS_SPENT_ATTEMPT = ContextVar("is_spent_attempt", default=False)
_ADDRESS = re.compile(r"(?<=') at https?://\S+")  # as an error gives it, after the back end's name


@dataclass(frozen=True)
class ModelCall(Generic[R]):
    """One request to a back end, known by a hash of everything that determines its result."""

    stage: str
    backend: Backend
    inputs: Any
    result_type: type[R]
    # The gateway notes here which commit of an unpinned model made the result. It is stored beside the result and
    # not in the key, so that a key needs no hub and older results, which name no commit, stay usable.
    commits: dict[str, str] = field(default_factory=dict, compare=False)
    is_control: bool = False  # it only asks whether the back end is up, so it ends no run of failures

    @cached_property
    def key(self) -> str:
        return digest(self.stage, self.backend.fingerprint, self.inputs)

    def step(self, target: str, outcome: str, result: R | None, params: StepParams, **fields: Any) -> Step:
        """The call's entry in a row's provenance. It holds the whole result, so a shard can refill a lost journal."""
        keys = {"key": self.key} if result else {} if outcome == "passed" else {"failed_key": self.key}
        origin = {"family_stated": bool(self.backend.settings.family), "commits": self.commits}
        fault = {"fault": params.fault and _ADDRESS.sub("", params.fault)}  # a row may be published
        params = params.model_copy(update=keys | origin | fault)
        stored = params.model_dump(exclude_defaults=True) | (result.model_dump(mode="json") if result else {})
        stored = without_secrets(stored)
        return Step.model_validate(
            {
                "stage": self.stage,
                "target": target,
                "generator": self.backend.name,
                "family": self.backend.family,
                "model": self.backend.identity.model,
                "served_model": stored.get("served_model"),
                "revision": next(iter(self.commits.values()), self.backend.identity.revision),
                "licence": self.backend.licence,
                "seed": stored.get("seed"),
                "outcome": outcome,
                "code_version": __version__,
                "params": json.dumps(stored, ensure_ascii=False),
                **fields,
            }
        )


class ModelGateway:
    """Answers a call from the journal if it can, and otherwise makes it, journals it and counts it.

    It also enforces `limits.cost`, and stops the run when a back end fails on every input.
    """

    def __init__(self, backends: list[Backend], journal: Journal | None, cost_limit: float | None) -> None:
        self._backends = backends
        self._journal = journal
        self._cost_limit = cost_limit
        self._lock = threading.Lock()
        self._failures_in_a_row: Counter[Backend] = Counter()
        self._in_flight: Counter[Backend] = Counter()
        self.made: Counter[str] = Counter()
        self.reused: Counter[str] = Counter()
        self.elsewhere: defaultdict[str, float] = defaultdict(int)  # what the run's other processes have used
        self.stopped_by: BaseException | None = None

    def run(
        self,
        call: ModelCall[R],
        make: Callable[[], R],
        still_usable: Callable[[R], bool] = lambda _: True,
        replaces: Iterable[FailedCall] = (),
    ) -> R:
        """The call's result. If there is one, the failures that it `replaces` are journalled, and never tried again."""
        if (stored := self.stored(call)) is not None and still_usable(stored):
            self._count(self.reused, call)
            return stored
        if stored is None and (failure := self.failure(call)):
            raise BadOutput(f"it failed in an earlier run: {failure}")
        # The slot is held until the result is journalled, so a crash repeats at most `concurrency` requests.
        with self._request_slot(call.backend), self._track_in_flight(call.backend):
            try:
                call.commits.update(call.backend.commits())
                result = _without_secrets(self._make(call, make))
                if self._journal:
                    note_replaced(self._journal, replaces)
                    value = result.model_dump(mode="json") | {"family": call.backend.family}
                    value |= {"commits": call.commits} if call.commits else {}
                    self._journal.put(call.stage, call.key, value, durable=not call.backend.runs_locally)
            except BadOutput:
                raise
            except BaseException as error:
                self.stop(error)
                raise
            self._count(self.made, call)
        return result

    def stored(self, call: ModelCall[R]) -> R | None:
        value = self._journal.get(call.key) if self._journal else None
        # Stating a family for the first time keeps the work; stating another one names another model.
        if value is None or value.get("family") not in (None, call.backend.family, call.backend.hashed_family):
            return None
        if is_outdated(call.backend.identity.model, value.get("commits", {})):
            return None
        call.commits.update(value.get("commits", {}))
        return call.result_type.model_validate(without_secrets(value))

    def failure(self, call: ModelCall[R]) -> str | None:
        """What went wrong with this call, if something else was made in its place or its attempt is spent."""
        if self._journal is None:
            return None
        replaced = why_replaced(self._journal, call.key)
        return replaced or (why_unusable(self._journal, call.key) if IS_SPENT_ATTEMPT.get() else None)

    def total(self, amount: str) -> float:
        """The run's `cost`, `input_tokens` or `output_tokens` so far."""
        return self.elsewhere[amount] + sum(backend.usage[amount] for backend in self._backends)

    def totals(self) -> dict[str, float]:
        """This process's counts and usage, for the driver's `add`."""
        with self._lock:
            counts = {f"{kind} {stage}": n for kind in ("made", "reused") for stage, n in getattr(self, kind).items()}
        return counts | {amount: sum(backend.usage[amount] for backend in self._backends) for amount in _AMOUNTS}

    def add(self, totals: Mapping[str, float]) -> None:
        with self._lock:
            for name, amount in totals.items():
                kind, _, stage = name.partition(" ")
                (getattr(self, kind) if stage else self.elsewhere)[stage or name] += amount

    def stop(self, cause: BaseException) -> None:
        """Start no more requests. Those in flight finish and are journalled."""
        with self._lock:
            self.stopped_by = self.stopped_by or cause
        for backend in self._backends:
            backend.pace.halt()

    def abandon_unpaid_work(self) -> None:
        """After `stop`, cut short the local models' work, which costs only time to do again."""
        for backend in self._backends:
            backend.abandon()

    def has_remote_in_flight(self) -> bool:
        """Once this is false after `stop`, every paid result is in the journal."""
        with self._lock:
            return any(not backend.runs_locally for backend in +self._in_flight)

    def close(self) -> None:
        for backend in self._backends:
            backend.close()

    def _request_slot(self, backend: Backend) -> AbstractContextManager[None]:
        return backend.request_slot()

    @contextmanager
    def _track_in_flight(self, backend: Backend) -> Iterator[None]:
        with self._lock:
            self._in_flight[backend] += 1
        try:
            yield
        finally:
            with self._lock:
                self._in_flight[backend] -= 1

    def _make(self, call: ModelCall[R], make: Callable[[], R]) -> R:
        backend = call.backend
        if self.stopped_by:
            raise StoppedShort(RUN_STOPPED)
        if self._cost_limit is not None and backend.is_priced and self.total("cost") >= self._cost_limit:
            raise StoppedShort(f"This run has reached its `limits.cost` of {self._cost_limit:g}. Raise it to go on.")
        try:
            result = make()
        except BadOutput as error:
            raise self._sort_failure(call, error) from None
        if not call.is_control:
            with self._lock:
                self._failures_in_a_row[backend] = 0
        return result

    def _sort_failure(self, call: ModelCall[R], error: BadOutput) -> Exception:
        """Blame the back end if it fails on every input."""
        backend, is_repeat = call.backend, self._has_failed_before(call, error)
        with self._lock:
            self._failures_in_a_row[backend] += not (is_repeat or isinstance(error, PromptFlagged))
            if self._failures_in_a_row[backend] >= _FAILURES_IN_A_ROW:
                return BackendDown(
                    f"{_FAILURES_IN_A_ROW} requests in a row to '{backend.name}' failed. The last: {error}."
                )
        return error

    def _has_failed_before(self, call: ModelCall[R], error: BadOutput) -> bool:
        """A resumed run meets all its earlier failures back to back, which says nothing of the back end."""
        if self._journal is None:
            return False
        is_repeat = has_failed(self._journal, call.key)
        note_failed(self._journal, call.key, None if isinstance(error, Unanswered) else str(error))
        return is_repeat

    def _count(self, counter: Counter[str], call: ModelCall[R]) -> None:
        with self._lock:
            counter[call.stage] += 1


def _without_secrets(result: R) -> R:
    data = result.model_dump(mode="json")
    return result if (clean := without_secrets(data)) == data else type(result).model_validate(clean)
