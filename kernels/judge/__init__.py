"""Sets a kernel's inputs, checks its answers and times it, without ever importing it."""
