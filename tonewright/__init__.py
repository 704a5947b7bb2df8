"""Tonewright builds spoken empathetic-dialogue datasets. The public functions are in `tonewright.api`."""

import os

# Arrow reads this once, on import. Its own allocator keeps what a scan has freed, so memory would grow with a dataset.
os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")

__version__ = "0.1.0"
__all__ = ["__version__"]
