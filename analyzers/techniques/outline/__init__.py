"""What a Python file names, and which of it is live, by Python's own parser.

It is far quicker than the interpreter in `flow`, and tells the interpreter what it can skip.
"""
