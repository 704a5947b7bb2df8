"""A build on a Dask cluster: the driver, the coordinator on the scheduler, and the workers."""
