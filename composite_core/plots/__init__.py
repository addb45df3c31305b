"""Plotly figures from tables, for pages and notebooks."""
