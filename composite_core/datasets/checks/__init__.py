"""The stages that every format shares. Each changes a draft, and notes what it changed."""
