"""What a build will make, decided from the spec before any model is called."""
