"""Runs, labels, detectors and analyses as files that other programs read."""
