"""The small slips of a machine translation, in any language, several to a sentence.

Each kind gives what takes the place of the words `start:end`, or None if it does not apply.
"""

from collections.abc import Sequence
from random import Random

from selfqe.labelling.faults.good_pair import GoodPair, is_text
from selfqe.labelling.faults.lexicon import Lexicon

_TRIES = 6  # for each slip that is wanted
_UNSPACED_WIDTH = 2  # characters that count as a word in a script without spaces


def slip(
    pair: GoodPair, lexicon: Lexicon, rng: Random, kinds: Sequence[str], count: int
) -> str | None:
    """The translation with up to `count` slips of these kinds."""
    width = 1 if pair.space else _UNSPACED_WIDTH
    edits: dict[int, tuple[int, str]] = {}  # start -> end, new text
    taken: set[int] = set()
    for _ in range(_TRIES * count):
        kind, start = rng.choice(kinds), rng.randrange(len(pair.words))
        end = start + width * (2 if kind == "order" else 1)
        if end > len(pair.words) or not taken.isdisjoint(range(start, end)):
            continue
        # Markup between two words is not theirs to lose.
        if pair.passage(start, end) != pair.space.join(pair.words[start:end]):
            continue
        if all(map(is_text, pair.words[start:end])):
            new = SLIPS[kind](pair, start, end, lexicon, rng)
            if new is not None and new.lower() != pair.passage(start, end).lower():
                edits[start] = end, new
                taken.update(range(start, end))
        if len(edits) == count:
            break
    return _edited(pair, edits) if edits else None


def _edited(pair: GoodPair, edits: dict[int, tuple[int, str]]) -> str:
    text = pair.text
    for start, (end, new) in sorted(edits.items(), reverse=True):
        before, after = text[: pair.spans[start][0]], text[pair.spans[end - 1][1] :]
        if new:
            text = before + pair.cased_like(start, new) + after
        else:
            text = before.rstrip() + after if before.endswith(" ") else before + after.lstrip()
    return text


def _is_content(pair: GoodPair, start: int, end: int, lexicon: Lexicon) -> bool:
    return not lexicon.function_words.issuperset(pair.keys[start:end])


def _variant(pair: GoodPair, start: int, end: int, lexicon: Lexicon, rng: Random) -> str | None:
    """Another word that the corpus has for the same source word."""
    links = lexicon.of_source.get(lexicon.meaning_in(pair, start) or "", {})
    others = {key: x for key, x in links.items() if key not in pair.keys and is_text(key)}
    if not others:
        return None
    new = lexicon.spelt(rng.choices(list(others), list(others.values()))[0])
    return new + "".join(pair.words[start + 1 : end])


def _wrong_word(pair: GoodPair, start: int, end: int, lexicon: Lexicon, rng: Random) -> str | None:
    """A word that the corpus has after the one before, or else any other."""
    before, _ = pair.context(start)
    is_content = _is_content(pair, start, end, lexicon)
    words = []
    for _ in range(start, end):
        followers = lexicon.followers.get(before, []) or lexicon.followers.get("", [])
        fitting = [
            key
            for key in rng.sample(followers, min(len(followers), 2 * _TRIES))
            if (key not in lexicon.function_words) == is_content and key not in pair.keys
        ]
        if not fitting:
            return None
        words.append(lexicon.spelt(before := fitting[0]))
    return "".join(words)


def _ending(pair: GoodPair, start: int, end: int, lexicon: Lexicon, rng: Random) -> str | None:
    forms = lexicon.inflections.get(pair.keys[start])
    return rng.choice(forms) if forms and pair.space else None


def _untranslated(
    pair: GoodPair, start: int, end: int, lexicon: Lexicon, rng: Random
) -> str | None:
    return lexicon.meaning_in(pair, start) if _is_content(pair, start, end, lexicon) else None


def _dropped_word(
    pair: GoodPair, start: int, end: int, lexicon: Lexicon, rng: Random
) -> str | None:
    rest = pair.words[:start] + pair.words[end:]
    return "" if _is_content(pair, start, end, lexicon) and any(map(is_text, rest)) else None


def _order(pair: GoodPair, start: int, end: int, lexicon: Lexicon, rng: Random) -> str | None:
    middle = (start + end) // 2
    return pair.passage(middle, end) + pair.space + pair.passage(start, middle) if start else None


SLIPS = {
    "variant": _variant,
    "wrong_word": _wrong_word,
    "ending": _ending,
    "untranslated": _untranslated,
    "dropped_word": _dropped_word,
    "order": _order,
}
