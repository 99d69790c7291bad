"""The store: git holds the bytes, SQLite holds the facts."""
