"""Making studies from users' files, and adding to, renaming and deleting them."""
