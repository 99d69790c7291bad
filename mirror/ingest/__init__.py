"""Takes what the readers find into the store."""
