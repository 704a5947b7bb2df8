"""A dataset's folder: the published shards, manifest, card and versions, and the journal and clips in `.work`."""
