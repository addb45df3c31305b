"""The steps of the Learn page. Each is a module with `show(course)`."""
