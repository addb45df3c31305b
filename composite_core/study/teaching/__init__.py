"""What the lesson shows, computed from whichever study is open."""
