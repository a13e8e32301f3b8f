"""Labels for a spoilt translation, from how it differs from the good one."""

from collections.abc import Iterable
from itertools import pairwise
from math import isnan, nan

from rapidfuzz.distance import Levenshtein

from selfqe.encoding.words import split_words
from selfqe.labelling.faults.good_pair import GoodPair, is_text, lowered
from selfqe.labelling.faults.lexicon import Lexicon, parts_of
from selfqe.labelling.post_edits import hter
from selfqe.segments import Labels, Segment

# A source word's tag is known when its link to one side is this many times that to the other.
_CLEAR_LEAD = 3


def flawless(segment: Segment) -> Labels:
    words, source = (
        len(split_words(text, segment.pretokenized))
        for text in (segment.translation, segment.source)
    )
    return Labels(0.0, [0.0] * words, [0.0] * (words + 1), [0.0] * source)


def label_edit(pair: GoodPair, text: str, lexicon: Lexicon) -> Labels | None:
    """Label a text that differs from the good one in one stretch. None if no word differs."""
    keys = lowered(split_words(text, pair.segment.pretokenized))
    head = _common_start(keys, pair.keys)
    tail = _common_start(reversed(keys[head:]), reversed(pair.keys[head:]))
    new, lost = keys[head : len(keys) - tail], pair.keys[head : len(pair.keys) - tail]
    if not new and not lost:
        return None
    gaps = [0.0] * (len(keys) + 1)
    gaps[head] = float(not new)
    kept = keys[:head] + keys[len(keys) - tail :]
    source = _source_tags(pair, lost, kept, lexicon) if lost else [0.0] * len(pair.source_keys)
    missing = (key for key, tag in zip(pair.source_keys, source, strict=True) if tag == 1)
    if len(lost) > 1 and not new and not any(map(is_text, missing)):
        return None  # the translator may have added the passage, and then nothing is missing
    return Labels(
        sentence=hter(max(len(new), len(lost)), len(pair.keys)),
        words=[0.0] * head + [1.0] * len(new) + [0.0] * tail,
        gaps=gaps,
        source=source,
    )


def label_slips(pair: GoodPair, text: str, lexicon: Lexicon) -> Labels | None:
    """Label a text that differs in any number of places. None if no word differs."""
    keys = lowered(split_words(text, pair.segment.pretokenized))
    edits = Levenshtein.editops(keys, pair.keys)
    if not edits or not keys:
        return None
    words, gaps = [0.0] * len(keys), [0.0] * (len(keys) + 1)
    for edit in edits:
        (gaps if edit.tag == "insert" else words)[edit.src_pos] = 1.0
    lost = [pair.keys[edit.dest_pos] for edit in edits if edit.tag != "delete"]
    kept = [key for key, tag in zip(keys, words, strict=True) if not tag]
    source = _source_tags(pair, lost, kept, lexicon)
    return Labels(hter(len(edits), len(pair.keys)), words, gaps, source)


def label_replacement(pair: GoodPair, text: str, lexicon: Lexicon) -> Labels | None:
    """Label a wholly different text. None if the good translation has all its words."""
    words = split_words(text, pair.segment.pretokenized)
    in_source, in_good = parts_of(pair.source_keys), parts_of(pair.keys)
    # Names and code that rightly stay the same, and numbers, however the good one writes them.
    right = {
        key
        for key in parts_of(lowered(words)) & in_source
        if key in in_good or not any(map(str.isalpha, key))
    }

    def tag(word: str) -> float:
        key = word.lower()
        if key in right:
            # Two languages share short words by chance, like "in".
            return nan if word.isalpha() and word.islower() and len(word) <= 3 else 0.0
        # Right by chance, or a compound of a name and a word that needs translating.
        return nan if not is_text(key) or not in_good.isdisjoint(parts_of([key])) else 1.0

    tags = list(map(tag, words))
    if 1.0 not in tags:
        return None
    good = list(filter(is_text, pair.keys))
    return Labels(
        sentence=hter(max(tags.count(1.0), sum(key not in right for key in good)), len(good)),
        words=tags,
        gaps=[nan] * (len(words) + 1),
        source=list(map(tag, pair.source_words)),
    )


def _common_start(first: Iterable[str], second: Iterable[str]) -> int:
    count = 0
    for a, b in zip(first, second, strict=False):
        if a != b:
            break
        count += 1
    return count


def _source_tags(pair: GoodPair, lost: list[str], kept: list[str], lexicon: Lexicon) -> list[float]:
    """BAD for the source words whose translation is among the lost words, and not the kept."""
    lost_parts, kept_parts = parts_of(lost), parts_of(kept)
    tags = []
    for key in pair.source_keys:
        to_lost, to_kept = float(key in lost_parts), float(key in kept_parts)
        partners = lexicon.of_source.get(key, {}) if is_text(key) else {}
        for partner, strength in partners.items():
            if partner in lost_parts:
                to_lost = max(to_lost, strength)
            if partner in kept_parts:
                to_kept = max(to_kept, strength)
        if to_lost > _CLEAR_LEAD * to_kept:
            tags.append(1.0)
        else:
            tags.append(0.0 if to_kept > _CLEAR_LEAD * to_lost else nan)
    # With no BAD word found, it is one of the unknown ones, so those cannot be called OK.
    return _filled(tags) if 1.0 in tags else tags


def _filled(tags: list[float]) -> list[float]:
    """Passages are translated as wholes: unknown tags between two equal ones take their value."""
    known = [position for position, tag in enumerate(tags) if not isnan(tag)]
    filled = list(tags)
    for left, right in pairwise(known):
        if tags[left] == tags[right]:
            filled[left:right] = [tags[left]] * (right - left)
    return filled
