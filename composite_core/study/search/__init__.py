"""Finding phrases and scene graphs in photos."""
