"""How much there is to review, in each file and language of a job."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from tabulate import tabulate

from selfqe.encoding.words import split_words
from selfqe.segments import Assessment

_HEADERS = ("File", "Language", "Segments", "Mean score", "To review", "Words to review")


def needs_review(assessment: Assessment, cut_off: float | None) -> bool:
    """Whether it has an issue or scores at most the cut-off. One without a score has an issue."""
    return bool(assessment.issues) or (cut_off is not None and assessment.score_or_zero <= cut_off)


@dataclass
class _Tally:
    counts: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)  # segments, by check
    scores: float = 0.0  # their sum

    def cells(self) -> list[str]:
        counts = self.counts
        mean = f"{self.scores / counts['scored']:.3f}" if counts["scored"] else "-"
        checks = ", ".join(f"{count:,} {check}" for check, count in sorted(self.failed.items()))
        work = (f"{counts[name]:,}" for name in ("to review", "words"))
        return [f"{counts['segments']:,}", mean, *work, checks or "none"]


class Summary:
    """Keeps a few counts for each file and language, and nothing of a segment."""

    def __init__(self, name: str, cut_off: float | None = None) -> None:
        """`name` stands for an input that is not a folder."""
        self._name, self._cut_off = name, cut_off
        self._rows: dict[tuple[str, str], _Tally] = defaultdict(_Tally)

    def watching(self, assessments: Iterable[Assessment]) -> Iterator[Assessment]:
        for each in assessments:
            segment = each.segment
            row = self._rows[segment.file or self._name, segment.language or "-"]
            row.counts["segments"] += 1
            if each.score is not None:
                row.counts["scored"] += 1
                row.scores += each.score
            if needs_review(each, self._cut_off):
                row.counts["to review"] += 1
                row.counts["words"] += len(split_words(segment.translation, segment.pretokenized))
                row.failed.update({issue.check for issue in each.issues})
            yield each

    def table(self) -> str:
        rows = [[*names, *tally.cells()] for names, tally in sorted(self._rows.items())]
        if len(rows) > 1:
            total = _Tally()
            for tally in self._rows.values():
                total.counts += tally.counts
                total.failed += tally.failed
                total.scores += tally.scores
            rows.append(["Total", "", *total.cells()])
        return table_of(rows, [*_HEADERS, "Failed checks"], names=2)


def table_of(rows: Iterable[Sequence[str]], headers: Sequence[str], names: int) -> str:
    """The first `names` columns and the last hold text, and those between them hold numbers."""
    sides = ["left"] * names + ["right"] * (len(headers) - names - 1) + ["left"]
    on_one_line = [[" ".join(cell.split()) for cell in row] for row in rows]
    return tabulate(on_one_line, headers, disable_numparse=True, colalign=sides)
