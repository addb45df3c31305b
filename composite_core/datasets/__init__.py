"""Labelled images: the tables, their readers, and splits."""
