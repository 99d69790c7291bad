"""Finds, describes and compares stored submissions."""
