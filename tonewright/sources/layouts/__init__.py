"""One module for each way that a corpus is laid out on disk. `registry.py` lists them."""
