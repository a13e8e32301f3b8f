"""Faults in a word or two. Each gives the new text, or None if it does not apply."""

import re
from collections.abc import Iterator
from operator import methodcaller
from random import Random

from selfqe.labelling.faults.good_pair import GoodPair, is_text
from selfqe.labelling.faults.languages import UNIT_SYMBOLS, Swaps
from selfqe.labelling.faults.lexicon import Lexicon, parts_of, shape, stem

_DIGITS = re.compile("[0-9]+")
_QUANTITY = re.compile(r"([0-9][0-9.,]*-?)?([^-]+)(.*)")  # "cm", "10px", "300-dpi-Bild"
_LONGEST_PHRASE = 3
_TRIES = 8


def number(pair: GoodPair, lexicon: Lexicon, rng: Random) -> str | None:
    """With one of the source's numbers changed."""
    in_source = set(_DIGITS.findall(pair.segment.source))
    found = [
        (position, match)
        for position, word in enumerate(pair.words)
        if word[0].isdigit()
        for match in _DIGITS.finditer(word)
        if match[0] in in_source
    ]
    if not found:
        return None
    position, match = rng.choice(found)
    word = pair.words[position]
    digits = _misread(match[0], rng, is_fraction=match.start() > 0)
    changed = word[: match.start()] + digits + word[match.end() :]
    return pair.replace(position, position + 1, changed)


def unit(pair: GoodPair, lexicon: Lexicon, rng: Random) -> str | None:
    """With another unit after the same number, or after "in"."""
    found = []
    for position, word in enumerate(pair.words):
        if match := _QUANTITY.fullmatch(word):
            amount, name, rest = match.groups("")
            before, _ = pair.context(position)
            if amount or before[-1:].isdigit():
                others = UNIT_SYMBOLS.get(name) or lexicon.language.units.get(name, [])
            else:
                measured = before == lexicon.language.measured_in and not rest
                others = lexicon.language.units.get(name, []) if measured else []
            found += [(position, amount + other + rest) for other in others]
    if not found:
        return None
    position, changed = rng.choice(found)
    return pair.replace(position, position + 1, changed)


def name(pair: GoodPair, lexicon: Lexicon, rng: Random) -> str | None:
    """With a name or an identifier in the place of another of the same shape."""
    names = lexicon.names_in(pair)
    if not names:
        return None
    old = rng.choice(names)
    others = lexicon.names.get(shape(old), [])
    for new in rng.sample(others, min(len(others), _TRIES)):
        if new.lower() not in pair.segment.source.lower() and old.lower() not in new.lower():
            position = next(at for at, word in enumerate(pair.words) if old in word.split("-"))
            parts = [new if part == old else part for part in pair.words[position].split("-")]
            return pair.replace(position, position + 1, "-".join(parts))
    return None


def negation(pair: GoodPair, lexicon: Lexicon, rng: Random) -> str | None:
    """Without one of its negations, or with one if it has none."""
    language = lexicon.language
    found = list(_listed(pair, language.affirmed))
    if not found:
        found = [swap for swap in _listed(pair, language.negated) if swap[1] < pair.body_end]
        # At the end of a clause, a negation would stand in the wrong place.
        found = [(start, end, new) for start, end, new in found if is_text(pair.words[end])]
    return _apply(pair, found, rng)


def term(pair: GoodPair, lexicon: Lexicon, rng: Random) -> str | None:
    """With a word's opposite, or a word that fits its context and means something else."""
    opposites = list(_listed(pair, lexicon.language.opposites))
    if opposites and rng.random() < 0.6:
        return _apply(pair, opposites, rng)
    return _wrong_term(pair, lexicon, rng) or _apply(pair, opposites, rng)


def agreement(pair: GoodPair, lexicon: Lexicon, rng: Random) -> str | None:
    """With a form of a word that the corpus never has before the next one, or a listed form."""
    found = list(_listed(pair, lexicon.language.other_number))
    for position, key in enumerate(pair.keys):
        _, after = pair.context(position)
        governs = is_text(after) and after not in lexicon.function_words
        if key in lexicon.inflections and governs and lexicon.bigrams[key, after] > 1:
            found += [
                (position, position + 1, form)
                for form in lexicon.inflections[key]
                if not lexicon.bigrams[form, after]
            ]
    return _apply(pair, found, rng)


def _misread(digits: str, rng: Random, *, is_fraction: bool) -> str:
    """Digits of another value: one changed, added or lost, or two exchanged."""
    at = rng.randrange(len(digits))
    head, digit, tail = digits[:at], digits[at], digits[at + 1 :]
    changed = head + rng.choice("123456789".replace(digit, "")) + tail
    slips = [head + digit + "0" + tail, head + tail, head + tail[:1] + digit + tail[1:]]
    value = methodcaller("rstrip" if is_fraction else "lstrip", "0")  # 1.50 is 1.5, and 07 is 7
    slips = [slip for slip in slips if slip and slip[0] != "0" and value(slip) != value(digits)]
    return rng.choice([changed, rng.choice(slips)]) if slips else changed


def _wrong_term(pair: GoodPair, lexicon: Lexicon, rng: Random) -> str | None:
    in_source = parts_of(pair.source_keys)
    stems = set(map(stem, in_source))
    names = lexicon.names_in(pair)
    positions = [
        position
        for position, key in enumerate(pair.keys)
        if lexicon.meanings.get(key) in in_source and pair.words[position] not in names
    ]
    for position in rng.sample(positions, min(len(positions), _TRIES)):
        word, key = pair.words[position], pair.keys[position]
        others = lexicon.terms.get(pair.context(position), [])
        for other in rng.sample(others, min(len(others), _TRIES)):
            partners = lexicon.of_target[other.lower()]
            # A synonym shares a source word with the term, or has one in this source.
            if (
                other.istitle() == word.istitle()
                and stem(other.lower()) not in key
                and partners.keys().isdisjoint(lexicon.of_target[key])
                and stems.isdisjoint(map(stem, partners))
            ):
                return pair.replace(position, position + 1, other)
    return None


def _listed(pair: GoodPair, swaps: Swaps) -> Iterator[tuple[int, int, str]]:
    """The start and end of each phrase that a list has, the longest first, and its substitutes."""
    start = 0
    while start < len(pair.keys):
        end = start + 1
        for stop in range(min(start + _LONGEST_PHRASE, len(pair.keys)), start, -1):
            # Raw Chinese has a word for each character, so a phrase is found by its text.
            if others := swaps.get(pair.passage(start, stop).lower()):
                yield from ((start, stop, other) for other in others)
                end = stop
                break
        start = end


def _apply(pair: GoodPair, swaps: list[tuple[int, int, str]], rng: Random) -> str | None:
    if not swaps:
        return None
    start, end, text = rng.choice(swaps)
    return pair.reword(start, end, text) if text else pair.drop(start, end)
