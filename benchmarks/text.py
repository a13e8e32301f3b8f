"""The work that is not the model: tokenising, reading, labelling."""

import json
from collections import Counter, deque
from dataclasses import replace
from html import escape
from itertools import chain
from pathlib import Path
from random import Random

from benchmarks.harness import Bench, Row
from selfqe.data.formats.entries import ReadOptions
from selfqe.data.formats.reading import read_segments
from selfqe.data.formats.writing import write_annotated
from selfqe.data.lines import read_pairs
from selfqe.files import write_lines
from selfqe.labelling.faults.maker import KINDS, FaultMaker
from selfqe.labelling.features import TranslatorChoice
from selfqe.labelling.post_edits import label_from_post_edit
from selfqe.segments import Assessment, Segment

_TOKENISE = """
import sys, time
from pathlib import Path
from selfqe.jobs.entry import compose_job
from selfqe.jobs.inputs import Inputs
job = compose_job("train", sys.argv[2:], Path())
start = time.perf_counter()
Inputs(job.settings).set.tokens
Path(sys.argv[1]).write_text(str(time.perf_counter() - start))
"""


def tokenising(bench: Bench) -> list[Row]:
    """From files to the mapped cache, the tokenizer's loading included and imports not."""
    rows, result = [], bench.folder / "seconds"
    for count, visits in ((540_000, ("first", "again")), (5_400_000, ("first",))):
        source, target = bench.distinct_pairs(count)
        overrides = (
            f"encoder={bench.encoder}",
            "data=custom",
            f"data.source={source}",
            f"data.target={target}",
        )
        for visit in visits:
            peak = bench.python("-c", _TOKENISE, result, *overrides).megabytes
            rows += [
                Row(f"{count:,} pairs, {visit}", float(result.read_text()), "s"),
                Row("its peak memory", peak, "MB"),
            ]
    return rows


def readers(bench: Bench) -> list[Row]:
    count = 20_000
    plain = bench.distinct_pairs(count)
    rows = [
        Row(
            "plain text",
            count / bench.seconds(lambda: deque(read_pairs(*plain), 0)),
            "segments a second",
        )
    ]
    for suffix in ("tsv", "csv", "xlsx", "jsonl", "tmx", "xlf", "po"):
        path = _converted(plain, suffix)
        segments = read_segments(path, ReadOptions(), training=False, skipped=Counter())
        rows.append(
            Row(suffix, count / bench.seconds(lambda x=segments: deque(x, 0)), "segments a second")
        )
    return rows


def streaming(bench: Bench) -> list[Row]:
    """`selfqe score` with a tiny one-pass model on short segments: all but the model's cost."""
    rows = []
    for count in (100_000, 1_000_000):
        plain = bench.distinct_pairs(count, words=1)
        inputs = {"plain text": ("-s", plain[0], "-t", plain[1])}
        inputs |= {suffix: ("-i", _converted(plain, suffix)) for suffix in ("jsonl", "tmx")}
        for name, flags in inputs.items():
            run = bench.selfqe("score", bench.tiny_student, *flags)
            rows += [
                Row(f"{count:,} from {name}", run.seconds, "s"),
                Row("its peak memory", run.megabytes, "MB"),
            ]
    return rows


def labelling(bench: Bench) -> list[Row]:
    good = [replace(each, translation=each.post_edit, labels=None) for each in bench.dev]
    maker, rng = FaultMaker(good), Random(0)
    translator = TranslatorChoice("google-t5/t5-small", "translate English to German: ")
    translator.add_features(bench.dev[:1], ["tp"])
    work = {
        "labels from post-edits": (bench.dev, lambda some: list(map(label_from_post_edit, some))),
        "faults": (good, lambda some: [maker.make(rng.choice(KINDS), x, rng) for x in some]),
        "t5-small: tp, softmax_ent, sent_std": (
            bench.dev[:64],
            lambda some: translator.add_features(some, ["tp", "softmax_ent", "sent_std"]),
        ),
        "t5-small: d_tp, d_var, d_combo, d_lex_sim": (
            bench.dev[:4],
            lambda some: translator.add_features(some, ["d_tp", "d_var", "d_combo", "d_lex_sim"]),
        ),
    }
    return [
        Row(name, 1000 * bench.seconds(lambda f=run, x=some: f(x)) / len(some), "ms a segment")
        for name, (some, run) in work.items()
    ]


def _converted(plain: tuple[Path, Path], suffix: str) -> Path:
    path, segments = plain[0].with_suffix(f".{suffix}"), read_pairs(*plain)
    if suffix == "jsonl":
        write_lines(
            path, (json.dumps({"source": x.source, "target": x.translation}) for x in segments)
        )
    elif suffix == "tmx":
        write_lines(
            path,
            chain(
                ['<tmx version="1.4"><header srclang="en"/><body>'],
                map(_unit, segments),
                ["</body></tmx>"],
            ),
        )
    elif suffix == "po":
        entry = "msgid {}\nmsgstr {}\n".format
        write_lines(
            path,
            (
                entry(*(json.dumps(text, ensure_ascii=False) for text in (x.source, x.translation)))
                for x in segments
            ),
        )
    else:
        write_annotated((Assessment(each, 0.5) for each in segments), path, None, ReadOptions())
    return path


def _unit(segment: Segment) -> str:
    sides = (("en", segment.source), ("de", segment.translation))
    variants = (f'<tuv xml:lang="{code}"><seg>{escape(text)}</seg></tuv>' for code, text in sides)
    return f"<tu>{''.join(variants)}</tu>"
