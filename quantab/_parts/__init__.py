"""The sources of the compiled core, and the Python that it calls."""
