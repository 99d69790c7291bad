"""Values from a row's cells."""
