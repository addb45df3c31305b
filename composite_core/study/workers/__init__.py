"""Work outside the web server: long jobs, and lanes for short calls."""
