"""Whether a benchmark report's numbers follow from each other, and from the files that it cites.

Start at `judging.py`. The verdicts are a pure function of the report's bytes, flags and files.
"""
