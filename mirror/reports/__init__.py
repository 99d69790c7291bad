"""Benchmark reports: reading them, checking their numbers, and measuring them again."""
