"""What a note or a comment tells a reviewer who works in an editor."""

from selfqe.data.reasons import doubts
from selfqe.segments import Assessment


def remarks(assessment: Assessment) -> list[str]:
    """The failed checks, the model's doubts, and the closest match in the memory."""
    lines = [*(issue.reason for issue in assessment.issues), *doubts(assessment)]
    return [*lines, str(assessment.match)] if assessment.match else lines
