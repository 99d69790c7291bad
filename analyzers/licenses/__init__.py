"""Read what a source says about its licence, and reconcile that with its row."""

from mirror.analyzers.licenses.detection import RULES_VERSION, find_statements
from mirror.analyzers.licenses.reconciliation import reconcile

__all__ = ["RULES_VERSION", "find_statements", "reconcile"]
