"""Make sure that `limits.cost` can do its job."""

from tonewright.backends.base import Backend
from tonewright.config.loader import SpecFile
from tonewright.files.warning import warn_once
from tonewright.store.dataset import MANIFEST


def check_cost_limit(file: SpecFile, backends: list[Backend]) -> None:
    """Refuse a limit that could never act, and warn of each server whose requests it would not count."""
    billable = [backend for backend in backends if hasattr(backend.settings, "price")]
    unpriced = [f"'{backend.name}'" for backend in billable if backend.settings.price is None]
    if file.spec.limits.cost is None or not unpriced:
        return
    remedy = f"Give a `price` to {', '.join(unpriced)}; it may be zero for a server of your own"
    # A resplit reads the spec from the manifest, where the user cannot mend it.
    if len(unpriced) == len(billable) and file.path.name != MANIFEST:
        raise file.error(("limits", "cost"), f"no back end has a `price`, so this limit could never act. {remedy}.")
    warn_once(f"`limits.cost` does not count the requests of a back end with no `price`. {remedy}.")
