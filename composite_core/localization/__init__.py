"""Ranking images, boxes, pairs and scene graphs."""
