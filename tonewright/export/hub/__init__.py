"""Publish a dataset on the Hugging Face Hub: what is uploaded, its Croissant file, and the upload."""
