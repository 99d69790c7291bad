"""Whether a benchmark report's numbers follow from each other, and from the files that it cites.

All of it is a pure function of the report's bytes, its flags and its files. `judging.py` is the
way in.
"""
