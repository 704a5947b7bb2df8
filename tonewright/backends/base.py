"""The base of every LLM, TTS, ASR and emotion back end."""

import threading
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from tonewright.backends.concurrency import PrioritySemaphore
from tonewright.backends.cores import CORES
from tonewright.backends.families import families_of, family_of, hashed_family
from tonewright.backends.rate_limit import RateLimiter
from tonewright.backends.secrets import register_settings
from tonewright.schemas.settings import BackendSettings


@dataclass(frozen=True)
class Identity:
    """Which model a back end runs, as provenance records it."""

    model: str
    revision: str | None = None
    licence: str | None = None


class Usage:
    """Running totals, such as cost and tokens, of every request that was answered."""

    def __init__(self) -> None:
        self._totals: defaultdict[str, float] = defaultdict(int)
        self._lock = threading.Lock()

    def add(self, **amounts: float) -> None:
        with self._lock:
            for name, amount in amounts.items():
                self._totals[name] += amount

    def __getitem__(self, name: str) -> float:
        return self._totals.get(name, 0)


class Backend(ABC):
    """A model behind one interface, with its identity, usage and limits.

    Constructing one is instant: models load and clients connect at the first request.
    """

    Settings: ClassVar[type[BackendSettings]]
    runs_locally: ClassVar[bool] = False

    def __init__(self, name: str, settings: Any) -> None:
        self.name = name
        self.settings = settings
        register_settings(settings)
        self.usage = Usage()
        self.pace = RateLimiter(getattr(settings, "requests_per_minute", None))
        self.max_requests = self.concurrency  # fewer, if it shares an endpoint's limits
        self.limits_owner = self  # the back end whose limits its requests count against
        self.request_slots = PrioritySemaphore(self.max_requests)

    @property
    @abstractmethod
    def identity(self) -> Identity: ...

    def parameters(self) -> dict[str, Any]:
        """The settings that change the output. Never URLs, keys or concurrency."""
        return {}

    def commits(self) -> dict[str, str]:
        """The commit behind an unpinned revision, as in {"main": "1939ad2..."}. It may ask the hub."""
        return {}

    def check_ready(self) -> None:  # noqa: B027
        """Raise BadInput for what would surely fail, such as an unset key. Loads and sends nothing."""

    def abandon(self) -> None:  # noqa: B027
        """Cut short the requests in flight, if they are long and cost nothing. The pace has been halted."""

    def close(self) -> None:  # noqa: B027
        """Free the model or the connections."""

    @property
    def concurrency(self) -> int:
        return getattr(self.settings, "concurrency", 1)

    @property
    def uses_cores(self) -> bool:
        """Whether its work is done on this machine's CPU, where models take turns."""
        return self.runs_locally

    @property
    def is_priced(self) -> bool:
        return bool(getattr(self.settings, "price", None))

    @cached_property
    def family(self) -> str | None:
        """The one family that rows record."""
        return family_of(self.identity.model, self.settings.family)

    @cached_property
    def families(self) -> frozenset[str]:
        """Every family that the model belongs to, which is what `held_out` compares."""
        return families_of(self.identity.model, self.settings.family)

    @cached_property
    def hashed_family(self) -> str | None:
        return hashed_family(self.identity.model, self.settings.family)

    @property
    def licence(self) -> str | None:
        return self.settings.licence or self.identity.licence

    @cached_property
    def fingerprint(self) -> list[Any]:
        """Everything about this back end that determines its results."""
        return [self.settings.kind, self.identity.model, self.identity.revision, self.parameters()]

    @contextmanager
    def request_slot(self) -> Iterator[None]:
        """Wait until this back end may take another request."""
        with self.limits_owner.request_slots.acquire(), CORES.turn(self) if self.uses_cores else nullcontext():
            yield


class CodeBackend(Backend):
    """Plain code, such as the mixer or a user's check, whose results are journalled like a model's."""

    runs_locally = True

    def __init__(self, name: str, identity: Identity, parameters: dict[str, Any] | None = None) -> None:
        super().__init__(name, BackendSettings(kind=name))
        self._identity, self._parameters = identity, parameters or {}

    @property
    def identity(self) -> Identity:
        return self._identity

    def parameters(self) -> dict[str, Any]:
        return self._parameters


def share_limits(backends: list[Backend]) -> None:
    """Hold back ends that call one endpoint to one set of limits: the strictest that any of them states."""
    owner = backends[0]
    owner.max_requests = min(backend.concurrency for backend in backends)
    owner.request_slots = PrioritySemaphore(owner.max_requests)
    pace = RateLimiter(min(filter(None, (backend.pace.per_minute for backend in backends)), default=None))
    for backend in backends:
        backend.limits_owner, backend.pace.per_minute, backend.pace.book = owner, pace.per_minute, pace.book
