"""Pairing segments with their post-edits in a reviewed copy, by identity and not by position."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rapidfuzz.distance import Indel
from rapidfuzz.process import extract

from selfqe.data.formats.decisions import is_decided
from selfqe.data.formats.entries import ReadOptions, same_language
from selfqe.data.formats.reading import read_segments
from selfqe.errors import InputError
from selfqe.segments import Identity, Segment


def with_reviewed(
    segments: Iterable[Segment], path: Path, options: ReadOptions, skipped: Counter[str]
) -> Iterator[Segment]:
    """Take post-edits from a decisions file, or from what a reviewed copy has confirmed."""
    ours = list(segments)
    theirs = list(read_segments(path, options, training=True, skipped=Counter()))
    is_decisions = theirs and all(map(is_decided, theirs))
    found = _decided(ours, theirs, skipped) if is_decisions else _post_edits(ours, theirs, path)
    for place, segment in enumerate(ours):
        if place in found:
            yield replace(segment, post_edit=found[place])
        else:
            skipped[f"missing or unconfirmed in {path}"] += 1


def place_decisions(
    segments: Sequence[Segment], decisions: Iterable[Segment]
) -> tuple[dict[int, Segment], list[tuple[Segment, str]]]:
    """The decisions by the place of their segment, and the others, each with the reason.

    A segment must have the translation that was reviewed, or the corrected one already.
    """
    in_folder = any(each.file for each in segments)

    def names(segment: Segment) -> tuple[Identity, tuple[Identity, str]]:
        identity = segment.identity._replace(file=segment.file if in_folder else "", language="")
        return identity, (identity, str(segment.id).removeprefix(f"{segment.file}:"))

    places: dict[object, list[int]] = defaultdict(list)
    for place, segment in enumerate(segments):
        for name in names(segment):
            places[name].append(place)
    placed: dict[int, Segment] = {}
    refused = []
    for decision in decisions:
        identity, with_id = names(decision)  # rows with no id of their own differ by position
        alike = places.get(with_id) or places.get(identity, [])
        alike = [at for at in alike if _agree(segments[at].language, decision.language)]
        unchanged = [at for at in alike if segments[at].translation == decision.translation]
        found = unchanged or [at for at in alike if segments[at].translation == decision.post_edit]
        if not alike:
            refused.append((decision, "the input has no such segment, or its source has changed"))
        elif not found:
            refused.append((decision, "its translation has changed since the review"))
        elif len(found) > 1:
            refused.append((decision, "several segments are like it; give each an id of its own"))
        elif placed.setdefault(found[0], decision).post_edit != decision.post_edit:
            refused.append((decision, "an earlier decision gives it another translation"))
    return placed, refused


def _agree(language: str | None, other: str | None) -> bool:
    return not (language and other) or same_language(language, other)


def _decided(
    ours: list[Segment], decisions: list[Segment], skipped: Counter[str]
) -> dict[int, str]:
    placed, refused = place_decisions(ours, decisions)
    skipped["decision that fits no segment"] += len(refused)
    return {place: decision.post_edit or "" for place, decision in placed.items()}


def _post_edits(ours: list[Segment], theirs: list[Segment], path: Path) -> dict[int, str]:
    if any(each.post_edit for each in theirs):  # the reviewer wrote in a column of their own
        theirs = [replace(each, translation=each.post_edit) for each in theirs if each.post_edit]
    found: dict[int, str] = {}
    for places, partners, unmoved in _groups(ours, theirs):
        translations = [ours[place].translation for place in places]
        post_edits = _matched(
            translations, [theirs[place].translation for place in partners], unmoved
        )
        if post_edits is None:
            segment = ours[places[0]]
            raise InputError(
                f"{path}: cannot tell which post-edit belongs to segment {segment.id}, since its "
                f"source {segment.source[:40]!r} is repeated; give each row an id of its own"
            )
        found.update(zip(places, post_edits, strict=True))
    return found


def _groups(
    ours: Sequence[Segment], theirs: Sequence[Segment]
) -> Iterator[tuple[list[int], list[int], bool]]:
    """For each identity: its places in `ours` and in `theirs`, and whether no row has moved."""
    both_are_folders = all(any(each.file for each in side) for side in (ours, theirs))
    files: dict[str, tuple[dict[int, Identity], ...]] = defaultdict(lambda: ({}, {}))
    for side, segments in enumerate((ours, theirs)):
        for place, each in enumerate(segments):
            files[each.file if both_are_folders else ""][side][place] = each.identity
    for sides in files.values():
        comparable = _comparable(*([*side.values()] for side in sides))
        orders = [[*map(comparable, side.values())] for side in sides]
        groups: dict[Identity, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, order in enumerate(orders):
            for place, identity in zip(sides[side], order, strict=True):
                groups[identity][side].append(place)
        unmoved = len(groups) > 1 and orders[0] == orders[1]
        yield from ((own, other, unmoved) for own, other in groups.values() if own and other)


def _comparable(ours: list[Identity], theirs: list[Identity]) -> Callable[[Identity], Identity]:
    """A function that leaves out the parts of an identity that the copy did not keep.

    A copy may be in another format, or have its sheets renamed or its ids made anew. Then the two
    sides have no value of that part in common.
    """

    def values(part: str) -> tuple[set[str], ...]:
        return tuple({getattr(each, part) for each in side} - {""} for side in (ours, theirs))

    parts = "file", "section", "key", "context"
    lost = {part: "" for part in parts if not set.intersection(*values(part))}
    own, other = values("language")
    spelt = {tag: "" for tag in own | other if not (own and other)}
    for tag in other - own:  # de-DE for de
        if len(alike := [each for each in own - other if same_language(each, tag)]) == 1:
            spelt[tag] = alike[0]
    return lambda each: each._replace(**lost, language=spelt.get(each.language, each.language))


def _matched(translations: list[str], post_edits: list[str], unmoved: bool) -> list[str] | None:
    """A post-edit for each of the translations that share an identity, or None if in doubt.

    There are two kinds of evidence: that no row has moved, and that a post-edit is near to the
    translation it was made from. One is enough, unless the other speaks against it.
    """
    counts = Counter(translations)
    if len(set(post_edits)) == 1 and (len(counts) == 1 or len(translations) <= len(post_edits)):
        return post_edits[:1] * len(translations)
    if len(translations) != len(post_edits):
        return None
    made_from: dict[str | None, deque[str]] = defaultdict(deque)
    for post_edit in post_edits:
        made_from[_nearest(post_edit, counts.keys())].append(post_edit)
    if any(len(made_from[text]) != count for text, count in counts.items()):
        return post_edits if unmoved else None
    matched = [made_from[text].popleft() for text in translations]
    return None if unmoved and matched != post_edits else matched


def _nearest(text: str, others: Collection[str]) -> str | None:
    """None where two are equally near."""
    if text in others:
        return text
    first, *second = extract(text, [*others], scorer=Indel.distance, limit=2)
    return None if second and second[0][1] == first[1] else first[0]
