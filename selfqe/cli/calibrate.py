"""From post-edits or labels, show what a reviewer can skip, and save thresholds with the model."""

import argparse
import copy
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock
from tabulate import tabulate

from selfqe.cli.inputs import Input
from selfqe.cli.options import (
    Parser,
    add_feature_flags,
    add_input_flags,
    add_model_flags,
    load_model,
    share,
)
from selfqe.data.corpus import by_reason
from selfqe.data.custom import with_post_edits
from selfqe.data.formats.decisions import is_decided
from selfqe.data.formats.reading import has_format
from selfqe.data.labels import in_range, with_labels
from selfqe.data.pairing import with_reviewed
from selfqe.errors import ConfigError, InputError, ModelError, printable
from selfqe.progress import progress
from selfqe.scales import SCALES
from selfqe.segments import Labels, Segment

if TYPE_CHECKING:
    from selfqe.scoring.manifest import Manifest
    from selfqe.scoring.model import Model
    from selfqe.scoring.thresholds import Scored

log = logging.getLogger(__name__)

_ENOUGH_SEGMENTS = 200


def run(arguments: Sequence[str]) -> None:
    flags = _parser().parse_intermixed_args(arguments)
    source = Input(flags, flags.post_edits, flags.tags, flags.scores)
    source.check()
    _check_destination(flags)
    model = load_model(flags)
    segments = _labelled(source, model, flags)
    before = copy.deepcopy(model.manifest)
    scored = _scored(model, segments, flags)
    with _saving(model, before, flags.output):
        report = _calibrate_segments(model, scored, flags) + _calibrate_tags(model, scored, flags)
    print("\n".join(report))


def _scored(model: "Model", segments: list[Segment], flags: argparse.Namespace) -> "Scored":
    """Score the segments. A blend has its weights fitted to their labels first."""
    from selfqe.scoring.blend_fitting import can_refit, refit

    if not can_refit(model) or flags.keep_weights:
        return list(progress(model.predict(segments), "Scoring", total=len(segments)))
    had = set(model.thresholds)
    scored = refit(model, segments, flags.scale)
    log.info("The blend's weights are refitted; --keep-weights would leave them be.")
    if lost := sorted(key for key in had - model.thresholds.keys() if ":" in key):
        log.warning("The old thresholds of single languages no longer fit: %s.", ", ".join(lost))
    return scored


def _parser() -> Parser:
    parser = Parser("calibrate", __doc__)
    add_model_flags(parser)
    add_input_flags(parser)
    add_feature_flags(parser)
    group = parser.add_argument_group("labels (by default, the input's column of post-edits)")
    group.add_argument(
        "-p",
        "--post-edits",
        type=Path,
        metavar="FILE",
        help="one on each line, the review page's decisions, or the reviewed copy of the input",
    )
    group.add_argument("--post-edit-column", metavar="NAME", help="if its name is unusual")
    group.add_argument("--tags", type=Path, metavar="FILE", help="WMT's OK and BAD")
    group.add_argument("--scores", type=Path, metavar="FILE", help="a label on each line")
    group.add_argument("--label-column", metavar="NAME", help="or a column of them")
    group.add_argument("--scale", choices=SCALES, default="hter", help="of the scores")
    group = parser.add_argument_group("what is wanted")
    group.add_argument(
        "--catch",
        type=share,
        default=0.9,
        metavar="SHARE",
        help="of the errors, for the segment cut-off (default 90%%)",
    )
    group.add_argument(
        "--word-precision",
        type=share,
        metavar="SHARE",
        help="of flagged words, that are really wrong; default: the best F1-mult",
    )
    group.add_argument(
        "--keep-weights", action="store_true", help="of a blend from adapt: set thresholds only"
    )
    group.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="DIR",
        help="save a copy of the model here, and leave the model be",
    )
    return parser


def _check_destination(flags: argparse.Namespace) -> None:
    from selfqe.models.pretrained import locate, ready_made_folder
    from selfqe.scoring.manifest import MANIFEST

    if flags.output:
        if flags.output.exists():
            raise ConfigError(f"{flags.output} exists already, and a model is never overwritten")
        return
    name, *others = flags.models or [None]
    folder = locate(name) if name and Path(name).expanduser().is_dir() else None
    if not name or (folder and folder.resolve() == ready_made_folder().resolve()):
        raise ConfigError(
            "the ready-made model is part of the installed package; name a new folder with -o DIR"
        )
    if others or not (folder and (folder / MANIFEST).exists()):
        raise ConfigError(
            f"{' + '.join(flags.models)} is not one selfqe model folder, so it cannot take the "
            "thresholds; name a new folder with -o DIR"
        )


def _labelled(source: Input, model: "Model", flags: argparse.Namespace) -> list[Segment]:
    """The segments that the model can read, each with its labels."""
    segments: Iterable[Segment] = source.segments(model.scorer.features)
    scale = SCALES[flags.scale]
    if flags.label_column:
        segments = in_range(segments, flags.input, scale)
    if files := {name: path for name in ("tags", "scores") if (path := getattr(flags, name))}:
        segments = with_labels(segments, files, scale)
    if flags.post_edits and has_format(flags.post_edits):
        options = replace(source.options, format=None, label_column=None, feature_columns=())
        segments = with_reviewed(segments, flags.post_edits, options, source.skipped)
    elif flags.post_edits:
        segments = with_post_edits(segments, flags.post_edits, flags.encoding)
    labelled = []
    for segment in segments:
        if model.why_unreadable(segment):
            source.skipped["unreadable for this model"] += 1
        else:
            labelled.append(_with_tags(segment, flags.post_edits or flags.input))
    if skipped := by_reason(source.skipped):
        log.info("Left out: %s.", skipped)
    if not labelled:
        raise InputError("there are no segments to calibrate on")
    if is_decided(labelled[0]) or source.skipped[f"missing or unconfirmed in {flags.post_edits}"]:
        log.info(
            "The figures count only the reviewed segments. They hold for a whole job only if "
            "well-scoring segments were reviewed as often as doubtful ones."
        )
    if len(labelled) < _ENOUGH_SEGMENTS:
        log.warning("With only %d segments, the figures are rough.", len(labelled))
    return labelled


def _with_tags(segment: Segment, post_edits: Path | None) -> Segment:
    """Label the segment by comparing it with its post-edit, unless it has word tags already."""
    from selfqe.labelling.post_edits import check_post_edit, label_from_post_edit

    if segment.post_edit is not None and (segment.labels or Labels()).words is None:
        check_post_edit(segment, post_edits)
        return replace(segment, labels=label_from_post_edit(segment))
    if segment.labels is None:
        raise InputError(
            f"segment {segment.id} has no post-edit or label: give every segment one, in a column "
            "or by --post-edits, --tags or --scores"
        )
    return segment


def _calibrate_segments(model: "Model", scored: "Scored", flags: argparse.Namespace) -> list[str]:
    """Set the segment cut-off, and return the lines of the report."""
    from selfqe.scoring.calibration import reviews

    options = reviews(scored, flags.scale)
    tenths = dict.fromkeys(next(x for x in options if x.reviewed >= n / 10) for n in range(1, 11))
    table = tabulate(
        [(x.reviewed, x.cutoff, x.errors_caught, x.bad_segments_caught) for x in tenths],
        ["reviewed", "score up to", "errors caught", "bad segments caught"],
        floatfmt=(".0%", ".4g", ".0%", ".0%"),
    )
    chosen = next(x for x in options if x.errors_caught >= flags.catch)
    model.thresholds = model.thresholds | {"segment": chosen.cutoff}
    return [
        f"{table}\n",
        f"segments: reading the {chosen.reviewed:.0%} that score {chosen.cutoff:.4g} or less "
        f"catches {chosen.errors_caught:.0%} of the errors (selfqe score --to-review)",
    ]


def _calibrate_tags(model: "Model", scored: "Scored", flags: argparse.Namespace) -> list[str]:
    """Set the thresholds for words, gaps and source words, and return the lines of the report."""
    from selfqe.scoring.calibration import false_alarms, tag_thresholds, updated

    chosen = tag_thresholds(scored, flags.word_precision)
    if flags.word_precision is not None and "words" not in chosen:
        raise InputError("--word-precision needs post-edits or tags, and a model that scores words")
    new = {key: each.threshold for key, each in chosen.items()}
    model.thresholds = updated(model.thresholds, new, scored)
    if "words" in new:
        # This note says that the threshold was set without labels, which is no longer so.
        model.manifest.origin.pop("threshold", None)
    lines = [
        f"{printable(key)}: BAD at {threshold:.4g} or less; {precision:.0%} of those are wrong, "
        f"and {recall:.0%} of the wrong are caught"
        for key, (threshold, precision, recall) in chosen.items()
    ]
    if "words" in chosen and (alarms := false_alarms(scored, model.thresholds)) is not None:
        lines.append(
            f"{alarms:.0%} of the segments that need no edit have a flagged word "
            "(a higher --word-precision flags fewer)"
        )
    return lines


@contextmanager
def _saving(model: "Model", before: "Manifest", output: Path | None) -> Iterator[None]:
    """Save the thresholds that the block sets, beside any that another run has saved meanwhile."""
    from selfqe.scoring.card import write_description
    from selfqe.scoring.manifest import Manifest

    def identity(manifest: Manifest) -> object:
        return manifest.blend, manifest.origin | {"threshold": None}

    folder = output or model.folders[0]
    if output:
        yield
        model.save(output)
    else:
        with FileLock(folder / ".calibrate.lock"):
            saved = Manifest.read(folder)
            if identity(saved) != identity(before):
                raise ModelError(f"{folder} was replaced meanwhile; calibrate it again")
            # After a blend's weights were refitted, the saved thresholds no longer hold.
            if model.manifest.blend == before.blend:
                model.manifest = saved
            yield
            write_description(folder, model.manifest)
    log.info("Saved for scoring %r in %s", model.scorer.key, folder)
