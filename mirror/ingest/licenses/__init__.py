"""Which licence file covers a file of a folder or a repository, and what speaks against it."""
