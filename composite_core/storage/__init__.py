"""Atomic writes, locks, the cache and its limit, and the two places on disk."""
