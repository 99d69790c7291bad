"""A selection as a static site, which needs no server."""
