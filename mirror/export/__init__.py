"""Writes submissions as a dataset, with their terms attached."""
