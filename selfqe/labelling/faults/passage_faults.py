"""Faults in passages and whole texts. Each gives the new text, or None if it does not apply."""

from bisect import bisect
from itertools import pairwise
from random import Random

from selfqe.labelling.faults.good_pair import GoodPair, is_text
from selfqe.labelling.faults.lexicon import Lexicon

_SENTENCE_ENDS = frozenset(".!?。！？؟।")
_CLAUSE_ENDS = frozenset(",;:–—，；：،؛、")
_OPENING, _CLOSING = "([（「«", ")]）」»"
_QUOTES = '"„“”'
_TRIES = 5


def copy(pair: GoodPair, lexicon: Lexicon, rng: Random) -> str | None:
    return pair.segment.source


def unrelated(pair: GoodPair, lexicon: Lexicon, rng: Random) -> str | None:
    donor = _donor(pair, lexicon, rng)
    return donor.text if donor else None


def wrong_language(pair: GoodPair, lexicon: Lexicon, rng: Random) -> str | None:
    """Stock phrases of a third language, with the pair's length, names and punctuation."""
    language, names = rng.choice(lexicon.foreign), lexicon.names_in(pair)
    phrases = [rng.choice(language.things)]
    if pair.body_end > 3:
        phrases.insert(0, rng.choice(language.actions))
    text = " ".join([*phrases, *dict.fromkeys(names)])
    for tail in rng.sample(language.tails, len(language.tails)):
        if text.count(" ") + 3 >= pair.body_end:
            break
        text += f" {tail}"
    if pair.segment.pretokenized:
        text = text.replace(",", " ,")
    ending = pair.words[-1] if pair.words[-1] in ".:!?" else ""
    space = " " if pair.segment.pretokenized and ending else ""
    return pair.as_sentence(text) + space + ending


def halved(pair: GoodPair, lexicon: Lexicon, rng: Random) -> str | None:
    """The first half, mostly with the full stop, whose absence would give the fault away."""
    if sum(map(is_text, pair.words)) < 4:
        return None
    end = pair.text_end(round(pair.body_end * rng.uniform(0.4, 0.6)))
    if not end:
        return None
    keeps_stop = pair.words[-1] in _SENTENCE_ENDS | _CLAUSE_ENDS and rng.random() < 0.75
    return pair.drop(end, len(pair.words) - keeps_stop)


def dropped_clause(pair: GoodPair, lexicon: Lexicon, rng: Random) -> str | None:
    """Without one clause, bracket or sentence."""
    total = sum(map(is_text, pair.words))
    passages = _passages(pair, lexicon)
    for start, end in rng.sample(passages, min(len(passages), _TRIES)):
        size = sum(map(is_text, pair.words[start:end]))
        if 3 <= size <= total - 3 and _is_balanced(pair.passage(start, end)):
            return pair.drop(start, end, opens_sentence=_ends_sentence(pair, start - 1))
    return None


def added(pair: GoodPair, lexicon: Lexicon, rng: Random) -> str | None:
    """With another segment after it, or the end of another within it."""
    donor = _donor(pair, lexicon, rng)
    if donor is None:
        return None
    if pair.words[-1] in _SENTENCE_ENDS and rng.random() < 0.3:
        return pair.append(len(pair.words), pair.space + pair.as_sentence(donor.text.strip()))
    end = donor.body_end
    starts = _boundaries(donor) + _conjunctions(donor, lexicon)
    clauses = [at for at in starts if at < end - 2 and donor.words[at] not in _SENTENCE_ENDS]
    start = rng.choice(clauses) if clauses else max(0, end - rng.randint(2, 5))
    passage = donor.passage(start, end)
    if not _is_balanced(passage) or not _content(donor, start, end, lexicon) - set(pair.keys):
        return None
    touches = donor.touches_previous(start) and not is_text(donor.words[start])
    places = [pair.text_end(place) for place in [*_boundaries(pair), len(pair.words)]]
    place = rng.choice([place for place in places if place])
    return pair.append(place, ("" if touches else pair.space) + passage)


def repeated(pair: GoodPair, lexicon: Lexicon, rng: Random) -> str | None:
    """With the whole text said twice, or a few words said up to four times."""
    if rng.random() < 0.15:
        return pair.text.rstrip() + pair.space + pair.text.lstrip()
    starts = [position for position, word in enumerate(pair.words) if is_text(word)]
    for _ in range(_TRIES):
        start = rng.choice(starts)
        end = pair.text_end(min(start + rng.randint(1, 6), len(pair.words)))
        passage = pair.passage(start, end)
        if _is_balanced(passage):
            return pair.append(end, (pair.space + passage) * rng.choice([1, 1, 1, 2, 3]))
    return None


def _donor(pair: GoodPair, lexicon: Lexicon, rng: Random) -> GoodPair | None:
    """Another pair, which says something else in both languages."""
    donors = lexicon.donors_like(pair)
    for segment in rng.sample(donors, min(len(donors), _TRIES)):
        donor = GoodPair(segment)
        words = {key for key in donor.keys if is_text(key)}
        source_words = {key for key in donor.source_keys if is_text(key)}
        sides = (words, pair.keys), (source_words, pair.source_keys)
        if all(2 * len(own.intersection(other)) < len(own) for own, other in sides):
            return donor
    return None


def _content(pair: GoodPair, start: int, end: int, lexicon: Lexicon) -> set[str]:
    return set(filter(is_text, pair.keys[start:end])) - lexicon.function_words


def _ends_sentence(pair: GoodPair, position: int) -> bool:
    """Not so the stop of an abbreviation, an ordinal number or a file name."""
    if position < 1 or pair.words[position] not in _SENTENCE_ENDS:
        return False
    if not pair.words[position].isascii() or position + 1 == len(pair.words):
        return True
    following = pair.words[position + 1]
    return (
        len(pair.words[position - 1]) > 3
        and not pair.touches_previous(position + 1)
        and (pair.segment.pretokenized or not following[0].islower())
    )


def _boundaries(pair: GoodPair) -> list[int]:
    """The positions of the marks between clauses and sentences."""

    def divides(position: int) -> bool:
        word = pair.words[position]
        if word in _CLAUSE_ENDS:  # not in "12:30", "http://" or "1–10"
            return not (word in ",;:–" and pair.touches_previous(position + 1))
        return _ends_sentence(pair, position)

    return list(filter(divides, range(1, pair.body_end - 1)))


def _conjunctions(pair: GoodPair, lexicon: Lexicon) -> list[int]:
    """The positions of the words that may open a clause without a comma."""
    return [
        position
        for position in range(1, pair.body_end)
        if pair.keys[position] in lexicon.language.conjunctions
        and pair.words[position - 1][-1].isalnum()
    ]


def _passages(pair: GoodPair, lexicon: Lexicon) -> list[tuple[int, int]]:
    """Clauses, sentences and brackets, each with the punctuation that should go with it."""
    count = len(pair.words)
    boundaries = _boundaries(pair)
    stops = [-1, *(at for at in boundaries if pair.words[at] in _SENTENCE_ENDS), count - 1]
    passages = [(left + 1, right + 1) for left, right in pairwise(stops)]
    last = count - 1 if pair.words[-1] in _SENTENCE_ENDS | _CLAUSE_ENDS else count
    opening_marks = set(stops[:-1])
    for left, right in pairwise([-1, *boundaries, last]):
        if left not in opening_marks:
            passages.append((left, right))
        elif right != last and right not in opening_marks:
            passages.append((left + 1, right + 1))
    ends = [*boundaries, last]
    passages += [(at, ends[bisect(ends, at)]) for at in _conjunctions(pair, lexicon)]
    brackets = [at for at, word in enumerate(pair.words) if word in ("(", ")", "（", "）")]
    passages += [
        (left, right + 1)
        for left, right in pairwise(brackets)
        if pair.words[left] in _OPENING and pair.words[right] in _CLOSING
    ]
    return passages


def _is_balanced(passage: str) -> bool:
    """Whether moving it leaves every bracket, quote and tag with its partner."""
    opening, closing, quotes = (
        sum(map(passage.count, marks)) for marks in (_OPENING, _CLOSING, _QUOTES)
    )
    tags = passage.count("<") - passage.count("/>")
    return opening == closing and quotes % 2 == 0 and tags == 2 * passage.count("</")
