"""Feature vectors for images and regions, and box proposals."""
