"""Questions put to a published dataset, through DuckDB over its shards."""
