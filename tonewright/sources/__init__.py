"""Human scripts and real recordings, read from a split's `source`."""
