"""`report.html`: a dataset's figures and samples on one page."""
