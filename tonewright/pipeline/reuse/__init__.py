"""What a build keeps of the published dataset, and which slots are left to make. Start with `published.py`."""
