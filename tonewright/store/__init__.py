"""The journal of finished work, and the published dataset."""
