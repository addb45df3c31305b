"""Choosing a strategy: statistics, selectors, baselines, binary codes and merging."""
