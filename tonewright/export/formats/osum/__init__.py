"""`osum`: the records, labels and tar shards of OSUM-EChat."""
