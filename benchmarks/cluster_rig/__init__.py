"""The test hosts, stand-in servers and process measurements of `cluster.py`."""
