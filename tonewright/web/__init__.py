"""The report and the rating page."""
