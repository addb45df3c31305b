"""Corrections, tags and notes: a log over the imported labels, which are never changed."""
