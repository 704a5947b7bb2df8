"""Tonewright builds spoken empathetic-dialogue datasets. The public functions are in `tonewright.api`."""

__version__ = "0.1.0"
__all__ = ["__version__"]
