"""Row schemas. Each turns rows into records."""
