"""Whole data sets, and speed as ratios to a peer in the same run. `make bench` runs them."""
