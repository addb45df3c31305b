"""A run, step by step: resolve the request, describe, measure, choose and report."""
