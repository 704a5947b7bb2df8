"""Speech recognisers, one file a kind."""
