"""Pairing segments with their post-edits in a reviewed copy, by identity and not by position."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rapidfuzz.distance import Indel
from rapidfuzz.process import extract

from selfqe.data.formats.entries import ReadOptions, same_language
from selfqe.data.formats.reading import read_segments
from selfqe.errors import InputError
from selfqe.segments import Identity, Segment


def with_reviewed(
    segments: Iterable[Segment], path: Path, options: ReadOptions, skipped: Counter[str]
) -> Iterator[Segment]:
    """Take post-edits from the reviewed copy of a file or folder, where they are confirmed."""
    ours, theirs = (
        list(segments),
        list(read_segments(path, options, training=True, skipped=Counter())),
    )
    if any(each.post_edit for each in theirs):  # the reviewer wrote in a column of their own
        theirs = [replace(each, translation=each.post_edit) for each in theirs if each.post_edit]
    found: dict[int, str] = {}
    for places, partners in _groups(ours, theirs):
        translations = [ours[place].translation for place in places]
        post_edits = _matched(translations, [theirs[place].translation for place in partners])
        if post_edits is None:
            segment = ours[places[0]]
            raise InputError(
                f"{path}: cannot tell which post-edit belongs to segment {segment.id}, since its "
                f"source {segment.source[:40]!r} is repeated; give each row an id of its own"
            )
        found.update(zip(places, post_edits, strict=True))
    for place, segment in enumerate(ours):
        if place in found:
            yield replace(segment, post_edit=found[place])
        else:
            skipped[f"missing or unconfirmed in {path}"] += 1


def _groups(
    ours: Sequence[Segment], theirs: Sequence[Segment]
) -> Iterator[tuple[list[int], list[int]]]:
    """For each identity that both sides have, the places that have it on each side."""
    both_are_folders = all(any(each.file for each in side) for side in (ours, theirs))
    files: dict[str, tuple[dict[int, Identity], ...]] = defaultdict(lambda: ({}, {}))
    for side, segments in enumerate((ours, theirs)):
        for place, each in enumerate(segments):
            files[each.file if both_are_folders else ""][side][place] = each.identity
    for sides in files.values():
        comparable = _comparable(*([*side.values()] for side in sides))
        groups: dict[Identity, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, identities in enumerate(sides):
            for place, identity in identities.items():
                groups[comparable(identity)][side].append(place)
        yield from filter(all, groups.values())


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


def _matched(translations: list[str], post_edits: list[str]) -> list[str] | None:
    """A post-edit for each of the translations that share an identity, or None if in doubt."""
    distinct = list(set(translations))
    if len(set(post_edits)) == 1 and (len(distinct) == 1 or len(translations) <= len(post_edits)):
        return post_edits[:1] * len(translations)
    if len(translations) != len(post_edits):
        return None
    # Their order is trusted only if each post-edit is nearest to the translation that it meets.
    for translation, post_edit in set(zip(translations, post_edits, strict=True)):
        if translation != post_edit and len(distinct) > 1:
            first, second = extract(post_edit, distinct, scorer=Indel.distance, limit=2)
            if first[0] != translation or first[1] == second[1]:
                return None
    return post_edits
