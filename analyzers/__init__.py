"""Source bytes in, findings out. Nothing here runs the source."""
