"""A bounded abstract interpreter that follows values from where they are written to each launch.

Both sides of a branch that depends on run-time input are walked once. Each value is a list of
alternatives, each under a guard that says in which runs it holds, so values set in the same
branch stay together and a value that is always overwritten disappears.
"""

# These register their handlers with `machine.evaluator`, `machine.executor` and `library.MODELS`.
from mirror.analyzers.techniques.flow import environment, expressions, loops, statements  # noqa: F401
from mirror.analyzers.techniques.flow.program import trace_program

__all__ = ["trace_program"]
