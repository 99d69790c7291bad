"""The value types that every other folder shares. They import nothing else of ours."""
