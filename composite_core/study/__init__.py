"""Studies: the front door, runs and jobs."""
