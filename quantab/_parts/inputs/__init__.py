"""Reading what users give."""
