"""Every model call goes through here: the journal first, then the budget, then the back end."""

import json
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from tonewright import __version__
from tonewright.backends.base import Backend
from tonewright.backends.hub.hugging_face import is_outdated
from tonewright.errors import BackendDown, BadOutput, StoppedShort
from tonewright.schemas.base import digest
from tonewright.schemas.dialogue import Step
from tonewright.store.journal import Journal

R = TypeVar("R", bound=BaseModel)

# One input can break a back end; this many in a row cannot be the inputs' fault.
_FAILURES_IN_A_ROW = 8
_AMOUNTS = ("cost", "input_tokens", "output_tokens")


@dataclass(frozen=True)
class ModelCall(Generic[R]):
    stage: str
    backend: Backend
    inputs: Any  # with the back end's fingerprint, exactly what determines the result
    result_type: type[R]
    # The gateway notes here which commit of an unpinned model made the result. It is stored beside the result and
    # not in the key, so that a key needs no hub and older results, which name no commit, stay usable.
    commits: dict[str, str] = field(default_factory=dict, compare=False)

    @cached_property
    def key(self) -> str:
        return digest(self.stage, self.backend.fingerprint, self.inputs)

    def step(self, target: str, outcome: str, result: R | None, details: dict[str, Any], **fields: Any) -> Step:
        """The step holds the key and the whole result, so a shard can refill a deleted journal."""
        params = details | ({"key": self.key, **result.model_dump(mode="json")} if result else {})
        params |= {"family_stated": True} if self.backend.settings.family else {}
        params |= {"commits": self.commits} if self.commits else {}
        return Step.model_validate(
            {
                "stage": self.stage,
                "target": target,
                "generator": self.backend.name,
                "family": self.backend.family,
                "model": self.backend.identity.model,
                "served_model": params.get("served_model"),
                "revision": next(iter(self.commits.values()), self.backend.identity.revision),
                "licence": self.backend.licence,
                "seed": params.get("seed"),
                "outcome": outcome,
                "code_version": __version__,
                "params": json.dumps(params, ensure_ascii=False),
                **fields,
            }
        )


class ModelGateway:
    def __init__(self, backends: list[Backend], journal: Journal | None, cost_limit: float | None) -> None:
        self._backends = backends
        self.journal = journal
        self._cost_limit = cost_limit
        self._lock = threading.Lock()
        self._failures: Counter[Backend] = Counter()
        self._in_flight: Counter[Backend] = Counter()
        self.made: Counter[str] = Counter()
        self.reused: Counter[str] = Counter()
        self.elsewhere: defaultdict[str, float] = defaultdict(int)  # what the run's other processes have used
        self.stopped_by: BaseException | None = None

    def total(self, amount: str) -> float:
        return self.elsewhere[amount] + sum(backend.usage[amount] for backend in self._backends)

    def totals(self) -> dict[str, float]:
        """This process's counts and usage, for another's `add`."""
        with self._lock:
            counts = {f"{kind} {stage}": n for kind in ("made", "reused") for stage, n in getattr(self, kind).items()}
        return counts | {amount: sum(backend.usage[amount] for backend in self._backends) for amount in _AMOUNTS}

    def add(self, totals: Mapping[str, float]) -> None:
        for name, amount in totals.items():
            kind, _, stage = name.partition(" ")
            (getattr(self, kind) if stage else self.elsewhere)[stage or name] += amount

    def stored(self, call: ModelCall[R]) -> R | None:
        value = self.journal.get(call.key) if self.journal else None
        # Stating a family for the first time keeps the work; stating another one names another model.
        if value is None or value.get("family") not in (None, call.backend.family):
            return None
        if "commits" in value and is_outdated(call.backend.identity.model, value):
            return None
        call.commits.update(value.get("commits", {}))
        return call.result_type.model_validate(value)

    def run(self, call: ModelCall[R], make: Callable[[], R], still_usable: Callable[[R], bool] = lambda _: True) -> R:
        if (stored := self.stored(call)) is not None and still_usable(stored):
            self._count(self.reused, call)
            return stored
        # The seat is held until the result is journalled, so a crash repeats at most `concurrency` requests.
        with self._seat(call.backend), self._track_in_flight(call.backend):
            try:
                call.commits.update(call.backend.commits())
                result = self._make(call, make)
                if self.journal:
                    value = result.model_dump(mode="json") | {"family": call.backend.family}
                    value |= {"commits": call.commits} if call.commits else {}
                    self.journal.put(call.stage, call.key, value, durable=not call.backend.runs_locally)
            except BadOutput:
                raise
            except BaseException as error:
                self.stop(error)
                raise
            self._count(self.made, call)
        return result

    def stop(self, cause: BaseException) -> None:
        """Start no more requests. Those in flight finish and are journalled."""
        with self._lock:
            self.stopped_by = self.stopped_by or cause
        for backend in self._backends:
            backend.pace.halt()

    def abandon_unpaid_work(self) -> None:
        """After `stop`: what runs on this machine costs only time to do again."""
        for backend in self._backends:
            backend.abandon()

    def has_remote_in_flight(self) -> bool:
        """Once this is false after `stop`, every paid result is in the journal."""
        with self._lock:
            return any(not backend.runs_locally for backend in +self._in_flight)

    def close(self) -> None:
        for backend in self._backends:
            backend.close()

    def _seat(self, backend: Backend) -> AbstractContextManager[None]:
        return backend.seat()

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
            raise StoppedShort("Another request stopped the run.")
        if self._cost_limit is not None and backend.is_priced and self.total("cost") >= self._cost_limit:
            raise StoppedShort(f"This run has reached its `limits.cost` of {self._cost_limit:g}. Raise it to go on.")
        try:
            result = make()
        except BadOutput as error:
            if self._failed_before(call):
                raise
            with self._lock:
                self._failures[backend] += 1
                if self._failures[backend] >= _FAILURES_IN_A_ROW:
                    message = f"{_FAILURES_IN_A_ROW} requests in a row to '{backend.name}' failed. The last: {error}."
                    raise BackendDown(message) from None
            raise
        self._failures[backend] = 0
        return result

    def _failed_before(self, call: ModelCall[R]) -> bool:
        """A resumed run meets all its earlier failures back to back, which says nothing of the back end."""
        if self.journal is None:
            return False
        if self.journal.get(key := digest("failure", call.key)) is not None:
            return True
        self.journal.put("failure", key, {}, durable=False)
        return False

    def _count(self, counter: Counter[str], call: ModelCall[R]) -> None:
        with self._lock:
            counter[call.stage] += 1
