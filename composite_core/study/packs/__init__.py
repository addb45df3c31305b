"""A study as one file, and the study that is opened from one."""
