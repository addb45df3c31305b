"""Error analysis: from a score to the pictures behind it, for our runs and for other models."""
