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
from tonewright.backends.families import family_of
from tonewright.backends.rate_limit import RateLimiter
from tonewright.schemas.settings import BackendSettings


@dataclass(frozen=True)
class Identity:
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
    """Constructing one is instant: models load and clients connect at the first request."""

    Settings: ClassVar[type[BackendSettings]]
    runs_locally: ClassVar[bool] = False

    def __init__(self, name: str, settings: Any) -> None:
        self.name = name
        self.settings = settings
        self.usage = Usage()
        self.pace = RateLimiter(getattr(settings, "requests_per_minute", None))
        self._seats = PrioritySemaphore(self.concurrency)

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
    def is_priced(self) -> bool:
        return bool(getattr(self.settings, "price", None))

    @cached_property
    def family(self) -> str | None:
        return family_of(self.identity.model, self.settings.family)

    @property
    def licence(self) -> str | None:
        return self.settings.licence or self.identity.licence

    @cached_property
    def fingerprint(self) -> list[Any]:
        """Everything about this back end that determines its results."""
        return [self.settings.kind, self.identity.model, self.identity.revision, self.parameters()]

    @contextmanager
    def seat(self) -> Iterator[None]:
        """Wait until this back end may take another request."""
        with self._seats.take(), CORES.turn(self) if self.runs_locally else nullcontext():
            yield
