"""File formats. Each turns bytes into rows."""
