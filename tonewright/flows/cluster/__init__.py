"""A build on a Dask cluster: the driver, the ledger on the scheduler, and the workers."""
