"""Word tags, gap tags and HTER from a post-edit, as WMT makes them."""

from rapidfuzz.distance import Levenshtein

from selfqe.encoding.words import split_words
from selfqe.errors import InputError
from selfqe.segments import Labels, Segment

# TER's search for moved words can take seconds on a longer text, and its table gigabytes. Such a
# text gets a plain edit distance, in which a moved word counts as a deletion and an insertion.
MAX_WORDS_WITH_SHIFTS = 100

# The steps of an alignment, in sacreBLEU's letters. Any other step pairs two words.
_MISSING, _EXTRA = "i", "d"
_STEP_OF = {"insert": _MISSING, "delete": _EXTRA, "replace": "s", "equal": " "}


def label_from_post_edit(segment: Segment) -> Labels:
    """The edits that turn the translation into its post-edit. The sentence label is HTER.

    Words are aligned ignoring case. One that differs only in case is BAD, but adds no HTER.
    """
    if segment.post_edit is None:
        raise InputError(f"segment {segment.id} has no post-edit to make labels from")
    words = split_words(segment.translation, segment.pretokenized)
    edited = split_words(segment.post_edit, segment.pretokenized)
    steps, edits = _align([word.lower() for word in words], [word.lower() for word in edited])

    tags: list[float] = []
    gaps = [0.0] * (len(words) + 1)
    wanted = iter(edited)
    for step in steps:
        partner = None if step == _EXTRA else next(wanted)
        if step == _MISSING:
            gaps[len(tags)] = 1.0
        else:
            tags.append(float(words[len(tags)] != partner))
    return Labels(sentence=hter(edits, len(edited)), words=tags, gaps=gaps)


def check_post_edit(segment: Segment, where: object) -> None:
    """A blank may mean "no change" or "not reviewed". Aligned, it would make every word BAD."""
    if segment.translation.strip() and not (segment.post_edit or "").strip():
        raise InputError(
            f"{where}, segment {segment.id}: its post-edit is blank; repeat a "
            "translation that needs no change, and remove one that was not reviewed"
        )


def hter(edits: int, correct_words: int) -> float:
    """Edits for each word of the correct translation, capped at 1."""
    return min(1.0, edits / max(correct_words, 1))


def _align(words: list[str], edited: list[str]) -> tuple[str, int]:
    """The steps of the alignment without shifts, and the number of edits with them."""
    if max(len(words), len(edited)) > MAX_WORDS_WITH_SHIFTS:
        steps = "".join(
            _STEP_OF[op.tag] * max(op.src_end - op.src_start, op.dest_end - op.dest_start)
            for op in Levenshtein.opcodes(words, edited)
        )
        return steps, len(steps) - steps.count(_STEP_OF["equal"])
    from sacrebleu.metrics.lib_ter import BeamEditDistance, translation_edit_rate

    # sacreBLEU chooses among equally short alignments as WMT's tercom does; RapidFuzz does not.
    edits, steps = BeamEditDistance(edited)(words)
    if edits > 1:  # a shift is itself an edit, so it cannot improve on one
        edits, _ = translation_edit_rate(words, edited)
    return steps, edits
