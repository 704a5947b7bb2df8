"""A build on several cores of one machine: the build's own process holds the limits, and workers run the batches."""
