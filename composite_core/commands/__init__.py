"""The commands of the command line, by job, and their text output."""
