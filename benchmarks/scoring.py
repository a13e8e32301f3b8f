"""Scoring, from text to assessments, and starting up."""

from dataclasses import replace

import selfqe
from benchmarks.baselines import Padded, by_length, in_batches, stock_encoder
from benchmarks.harness import Bench, Row, against_first
from selfqe.files import write_lines
from selfqe.segments import Segment

_LOAD_ONLY = """
import sys, transformers
transformers.AutoTokenizer.from_pretrained(sys.argv[1])
transformers.AutoModelForMaskedLM.from_pretrained(sys.argv[1], use_kernels=False)
"""


def scoring(bench: Bench) -> list[Row]:
    few = bench.dev[: 512 if bench.on_gpu else 8]
    measured = {}
    for name, bf16 in (("authors' recipe, `paper`", False), ("stock bf16, `paper`", True)):
        baseline = Padded(bench.encoder, bench.device, bf16)
        batches = (
            in_batches(by_length(few), 64 if bench.on_gpu else 2) if bf16 else in_batches(few, 8)
        )
        measured[name] = (
            1000 * bench.seconds(lambda b=baseline, x=batches: b.score_as_paper(x)) / len(few)
        )
    for preset in ("paper", "thorough", "fast"):
        measured[f"`{preset}`"] = _milliseconds(bench, bench.encoder, few, scoring=preset)
    measured["two masked LMs, `fast`"] = _milliseconds(bench, [bench.encoder] * 2, few)
    for precision in _precisions(bench):
        measured[f"student, {precision}"] = _milliseconds(
            bench, bench.student, few, precision=precision
        )
    fastest = _precisions(bench)[-1]
    measured[f"student of 6 layers, {fastest}"] = _milliseconds(
        bench, bench.half_student, few, precision=fastest
    )
    if not bench.on_gpu:
        measured["`fast`, int8"] = _milliseconds(bench, bench.encoder, few, precision="int8")
    return against_first(f"ms a segment, of {len(few)}", measured)


def student(bench: Bench) -> list[Row]:
    segments = bench.dev[: 1000 if bench.on_gpu else 128]
    stock, batches = stock_encoder(bench.encoder, bench.device), in_batches(by_length(segments), 32)
    stock.encode_once(batches[:1])
    measured = {
        "stock fp32, sorted": 1000
        * bench.seconds(lambda: stock.encode_once(batches))
        / len(segments)
    }
    for precision in _precisions(bench):
        measured[f"student, {precision}"] = _milliseconds(
            bench, bench.student, segments, precision=precision
        )
    return against_first(f"ms a segment, of {len(segments)}", measured)


def shapes(bench: Bench) -> list[Row]:
    """Inputs unlike WMT19's, in time for each word, which should stay about the same."""
    scale = 20 if bench.on_gpu else 1

    def cut(segment: Segment) -> Segment:
        return Segment(
            *(" ".join(text.split()[:3]) for text in (segment.source, segment.translation))
        )

    def joined(segments: list[Segment]) -> Segment:
        return Segment(
            *(" ".join(getattr(x, side) for x in segments) for side in ("source", "translation"))
        )

    inputs = {
        "WMT19 sentences": bench.dev[: 32 * scale],
        "3-word strings": list(map(cut, bench.dev[: 200 * scale])),
        "300-word paragraphs": list(map(joined, in_batches(bench.dev, 16)[: 2 * scale])),
        "Ru-En": [replace(each, features=None) for each in bench.multilingual[-32 * scale :]],
    }
    cases = {name: (bench.encoder, segments) for name, segments in inputs.items()}
    cases["WMT19 sentences, XLM-R"] = ("FacebookAI/xlm-roberta-base", inputs["WMT19 sentences"])
    rows = []
    for name, (encoder, segments) in cases.items():
        words = sum(len(each.translation.split()) for each in segments) / len(segments)
        rows.append(
            Row(f"`fast`, {name}", _milliseconds(bench, encoder, segments) / words, "ms a word")
        )
    return rows


def startup(bench: Bench) -> list[Row]:
    from selfqe.models.pretrained import locate

    folder, text = locate(bench.encoder), bench.folder / "one.txt"
    write_lines(text, ["Save the file."])
    runs = {
        "import transformers and load": lambda: bench.python("-c", _LOAD_ONLY, folder),
        "`selfqe score`, one segment": lambda: bench.selfqe(
            "score", folder, "-s", text, "-t", text
        ),
        "`selfqe --help`": lambda: bench.selfqe("--help"),
    }
    return against_first("s", {name: bench.seconds(run, repeats=3) for name, run in runs.items()})


def file_to_file(bench: Bench) -> list[Row]:
    """Start-up included. The tiny student shows what all but the model allows on any device."""
    many = 200_000
    rows = []
    for name, model, count in (
        ("`fast`", bench.encoder, many if bench.on_gpu else 400),
        ("student", bench.student, many if bench.on_gpu else 2000),
        ("a tiny student", bench.tiny_student, many),
    ):
        sources, translations = bench.distinct_pairs(count)
        files = ("-s", sources, "-t", translations, "-o", bench.folder / "out.jsonl")
        run = bench.selfqe("score", model, *files, "--device", bench.device)
        rows += [
            Row(f"{name}, {count:,} segments", count / run.seconds, "segments a second"),
            Row("its peak memory", run.megabytes, "MB"),
        ]
    return rows


def _precisions(bench: Bench) -> tuple[str, ...]:
    return ("bf16",) if bench.on_gpu else ("bf16", "int8")


def _milliseconds(bench: Bench, name: object, segments: list[Segment], **options: str) -> float:
    model = selfqe.load(name, device=bench.device, **options)
    repeats = 1 if options.get("scoring") in ("paper", "thorough") and not bench.on_gpu else 2
    return 1000 * bench.seconds(lambda: list(model.assess(segments)), repeats) / len(segments)
