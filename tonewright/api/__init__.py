"""The public Python functions. Each returns what its command prints with `--json`.

Each imports what it needs when it runs, so importing this module is instant.
"""

from tonewright.api import auditing, building, checking, exporting, pages, scoring, workers
from tonewright.api.auditing import *  # noqa: F403
from tonewright.api.building import *  # noqa: F403
from tonewright.api.checking import *  # noqa: F403
from tonewright.api.exporting import *  # noqa: F403
from tonewright.api.pages import *  # noqa: F403
from tonewright.api.scoring import *  # noqa: F403
from tonewright.api.workers import *  # noqa: F403
from tonewright.errors import BadInput, CheckFailed, StoppedShort, TonewrightError

__all__ = ["BadInput", "CheckFailed", "StoppedShort", "TonewrightError"]
__all__ += auditing.__all__
__all__ += building.__all__
__all__ += checking.__all__
__all__ += exporting.__all__
__all__ += pages.__all__
__all__ += scoring.__all__
__all__ += workers.__all__
