"""Exact checks: faults that a rule finds more surely than a model, each with its reason.

They run on every segment, so each leaves early in the usual case, and in doubt stays silent.
"""

from selfqe.review.checks.job import JobChecks, check
from selfqe.review.checks.segment import CHECKS, SegmentChecks, find_issues

__all__ = ["CHECKS", "JobChecks", "SegmentChecks", "check", "find_issues"]
