"""Faults that read well and say something else, and slips of form, in any language.

Each gives the new text, or None if it does not apply. Those that look for a word's neighbours
apply only if the lexicon was given an encoder's vectors.
"""

from collections.abc import Iterator
from itertools import combinations
from random import Random

from rapidfuzz.distance import Levenshtein

from selfqe.labelling.faults.good_pair import GoodPair, is_text
from selfqe.labelling.faults.lexicon import Lexicon, same_stem

_TRIES = 4
_CHOICE = 8  # among so many neighbours, of which the very nearest are often synonyms
_FIRM_LINK = 0.12
_UNRELATED, _ALIKE = 0.12, 0.08  # cosines
_LONGEST_PHRASE, _WIDEST_SWAP = 4, 7  # words
_MOST_COMPARED = 150  # words, each with each. Longer pairs are too long to train on.


def neighbour(pair: GoodPair, lexicon: Lexicon, rng: Random) -> str | None:
    """With a word of the same field in the place of the right one: a wrong term or name."""
    for at in _some_content(pair, lexicon, rng) if lexicon.neighbours else ():
        others = [x for x in _near(pair, at, lexicon) if _means_otherwise(pair, at, x, lexicon)]
        fitting = [x for x in others if _fits(pair, at, x, lexicon)]
        if others:
            return pair.replace(at, at + 1, rng.choice((fitting or others)[:_CHOICE]))
    return None


def synonym(pair: GoodPair, lexicon: Lexicon, rng: Random) -> str | None:
    """No fault: with a neighbour that the corpus also has for the same source word."""
    for at in _some_content(pair, lexicon, rng) if lexicon.neighbours else ():
        rivals = _rivals(pair, at, lexicon)
        if others := [x for x in _near(pair, at, lexicon) if x.lower() in rivals]:
            return pair.replace(at, at + 1, rng.choice(others))
    return None


def sense(pair: GoodPair, lexicon: Lexicon, rng: Random) -> str | None:
    """With what the source word means elsewhere in the corpus, if that is nothing like this."""
    if not (neighbours := lexicon.neighbours):
        return None
    for at in _some_content(pair, lexicon, rng):
        key = pair.keys[at]
        for rival in _rivals(pair, at, lexicon):
            # Two words that stand together translate the source word between them.
            together = lexicon.bigrams[key, rival] or lexicon.bigrams[rival, key]
            other = lexicon.spelt(rival)
            if not together and neighbours.likeness([lexicon.spelt(key), other])[0, 1] < _UNRELATED:
                return pair.reword(at, at + 1, other)
    return None


def roles(pair: GoodPair, lexicon: Lexicon, rng: Random) -> str | None:
    """With two like words exchanged, as in "convert TIFF to RAW". A list says the same."""
    content = [at for at in _content(pair, lexicon, numbers=True) if _stands_alone(pair, at)]
    conjunctions = lexicon.language.conjunctions
    if not (lexicon.neighbours and conjunctions and 1 < len(content) <= _MOST_COMPARED):
        return None
    cosines = lexicon.neighbours.likeness([pair.words[at] for at in content])
    swaps = []
    for (i, left), (j, right) in combinations(enumerate(content), 2):
        one, other, between = pair.words[left], pair.words[right], pair.keys[left + 1 : right]
        if (
            0 < len(between) < _WIDEST_SWAP
            and all(key not in conjunctions and key not in ",/&;:." for key in between)
            and any(map(is_text, between))
            and _form(one) == _form(other)
            and not same_stem(one.lower(), other.lower())
            and (not one.islower() or _can_trade_places(pair, left, right, lexicon))
        ):
            swaps.append((cosines[i, j] + _ALIKE * (not one.islower()), left, right))
    cosine, left, right = max(swaps, default=(0, 0, 0))
    if cosine < _ALIKE:
        return None
    middle = pair.text[pair.spans[left][1] : pair.spans[right][0]]
    return pair.replace(left, right + 1, pair.words[right] + middle + pair.words[left])


def near_duplicate(pair: GoodPair, lexicon: Lexicon, rng: Random) -> str | None:
    """The translation of a source that differs in a word or two, as a careless match gives it."""
    for other, lost, new in lexicon.near_duplicates.of(pair, rng):
        alike = any(lexicon.are_synonyms(a, b, of_source=True) for a in lost for b in new)
        matters = not lexicon.source_particles.issuperset((*lost, *new))
        # More edits than that are the translator's own variation, which is no error.
        edits = Levenshtein.distance(pair.keys, other.keys)
        if matters and not alike and 0 < edits <= max(len(lost), len(new)) + 1:
            return other.text
    return None


def dropped_phrase(pair: GoodPair, lexicon: Lexicon, rng: Random) -> str | None:
    """Without a few content words, and the function words that lead up to them."""
    content = set(_content(pair, lexicon, numbers=True))
    for at in _some_content(pair, lexicon, rng):
        start, end = at, at + 1
        before, after = pair.context(at)
        if not lexicon.bigrams[before, after]:  # else the text reads well without this one word
            while start - 1 in content:
                start -= 1
            while end in content:
                end += 1
            while start and start - 1 not in content and is_text(pair.words[start - 1]):
                start -= 1
        if end - start <= _LONGEST_PHRASE and content - set(range(start, end)):
            return pair.drop(start, end)
    return None


def added_word(pair: GoodPair, lexicon: Lexicon, rng: Random) -> str | None:
    """With a content word between two that the corpus has it beside."""
    places = range(1, pair.body_end + 1)
    for at in rng.sample(places, min(len(places), 2 * _TRIES)):
        before, after = pair.keys[at - 1], pair.context(at - 1)[1]
        followers = lexicon.followers.get(before, [])
        for key in rng.sample(followers, min(len(followers), 10 * _TRIES)):
            is_new = key not in lexicon.function_words and not _is_called_for(pair, key, lexicon)
            if is_new and (lexicon.bigrams[key, after] or not is_text(after)):
                return pair.append(at, pair.space + lexicon.spelt(key))
    return None


def half_copied(pair: GoodPair, lexicon: Lexicon, rng: Random) -> str | None:
    """With the source's last words in the place of its own."""
    share, source_end = rng.uniform(0.4, 0.8), len(pair.source_words)
    start, rest = round(share * pair.body_end), pair.source_words[round(share * source_end) :]
    if not 0 < start < pair.body_end or set(filter(str.isalpha, rest)) <= set(pair.words):
        return None
    return pair.replace(start, len(pair.words), " ".join(rest))


def function_word(pair: GoodPair, lexicon: Lexicon, rng: Random) -> str | None:
    """With a wrong article, preposition or the like: one never seen beside these words."""
    places = [at for at, key in enumerate(pair.keys) if key in lexicon.function_words]
    for at in rng.sample(places, min(len(places), _TRIES)) if lexicon.neighbours else ():
        before, after = pair.context(at)
        for other in _near(pair, at, lexicon) if pair.words[at].isalpha() else ():
            key = other.lower()
            unseen = not lexicon.bigrams[key, after] and lexicon.bigrams[pair.keys[at], after] > 1
            if key in lexicon.function_words and key not in (before, after) and unseen:
                return pair.replace(at, at + 1, other)
    return None


def garbled(pair: GoodPair, lexicon: Lexicon, rng: Random) -> str | None:
    """With a few words out of order, or the letters of one."""
    start = rng.randrange(max(pair.body_end - 3, 1))
    words = pair.words[start : min(start + rng.randint(4, 6), pair.body_end)]
    if len(words) > 3 and rng.random() < 0.5:
        return pair.replace(start, start + len(words), " ".join(rng.sample(words, len(words))))
    for at in _some_content(pair, lexicon, rng):
        if len(word := pair.words[at]) > 3:
            cut = rng.randrange(1, len(word) - 2)
            letters = rng.choices(word[1:], k=rng.randint(1, 3))
            return pair.replace(at, at + 1, word[:cut] + "".join(letters) + word[cut + 2 :])
    return None


def _content(pair: GoodPair, lexicon: Lexicon, numbers: bool = False) -> Iterator[int]:
    for at, key in enumerate(pair.keys):
        if key not in lexicon.particles and (key[0].isalpha() or (numbers and key[0].isdigit())):
            yield at


def _some_content(pair: GoodPair, lexicon: Lexicon, rng: Random) -> list[int]:
    content = list(_content(pair, lexicon))
    return rng.sample(content, min(len(content), _TRIES))


def _near(pair: GoodPair, at: int, lexicon: Lexicon) -> list[str]:
    return lexicon.neighbours.of(pair.words[at]) if lexicon.neighbours else []


def _rivals(pair: GoodPair, at: int, lexicon: Lexicon) -> list[str]:
    """Other translations of the source word that this word stands for."""
    key, meaning = pair.keys[at], lexicon.meaning_in(pair, at) or ""
    links = lexicon.of_source.get(meaning, {})
    if links.get(key, 0) < _FIRM_LINK or key == meaning:
        return []
    return [
        other
        for other, strength in links.items()
        if strength >= _FIRM_LINK and other[0].isalpha() and other not in lexicon.particles
        if other not in (*pair.keys, meaning) and not same_stem(key, other)
    ]


def _means_otherwise(pair: GoodPair, at: int, other: str, lexicon: Lexicon) -> bool:
    key = other.lower()
    return not (
        key in lexicon.particles
        or lexicon.are_synonyms(pair.keys[at], key)
        or _is_called_for(pair, key, lexicon)
    )


def _is_called_for(pair: GoodPair, key: str, lexicon: Lexicon) -> bool:
    partners = lexicon.of_target.get(key, {})
    linked = any(partners.get(each, 0) >= _FIRM_LINK for each in pair.source_keys)
    return linked or key in pair.keys or key in pair.source_keys


def _fits(pair: GoodPair, at: int, word: str, lexicon: Lexicon) -> bool:
    before, after = pair.context(at)
    return bool(lexicon.bigrams[before, word.lower()] or lexicon.bigrams[word.lower(), after])


def _can_trade_places(pair: GoodPair, left: int, right: int, lexicon: Lexicon) -> bool:
    """Whether each has been seen after the word that comes before the other."""
    first, second = (pair.context(at)[0] for at in (left, right))
    bigrams = lexicon.bigrams
    return bool(bigrams[first, pair.keys[right]] and bigrams[second, pair.keys[left]])


def _stands_alone(pair: GoodPair, at: int) -> bool:
    """Not so a part of a longer name, or a word whose capital may only open the sentence."""
    if pair.words[at].islower():
        return True
    beside = [*pair.words[max(at - 1, 1) : at], *pair.words[at + 1 : at + 2]]
    is_name = at > 0 or pair.words[0] in pair.source_words
    return is_name and not any(word[0].isupper() or word[0].isdigit() for word in beside)


def _form(word: str) -> tuple[bool, bool]:
    return word[0].isupper(), word[0].isdigit()
