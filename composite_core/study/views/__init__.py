"""A run's tables as the pages need them."""
