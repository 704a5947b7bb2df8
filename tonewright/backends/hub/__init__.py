"""Download models, check their files, and convert them for the runtimes that need no torch."""
