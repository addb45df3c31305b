"""Synthetic scenes with exact labels, for trying the product without data of one's own."""
