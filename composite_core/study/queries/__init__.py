"""Queries of several attributes: which of them should share a detector."""
