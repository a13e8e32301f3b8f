"""The ready-made model from file to file, beside a stock encoder of CometKiwi's size."""

from collections.abc import Sequence

import torch
from more_itertools import take, unique_everseen
from transformers import AutoTokenizer, XLMRobertaConfig, XLMRobertaModel

from benchmarks.baselines import by_length, in_batches
from benchmarks.harness import Bench, Finished, Row
from selfqe.files import write_lines
from selfqe.segments import Segment

_SEGMENTS, _SAMPLE = 2000, 128
_XLMR_LARGE = {
    "vocab_size": 250_002,
    "hidden_size": 1024,
    "intermediate_size": 4096,
    "num_hidden_layers": 24,
    "num_attention_heads": 16,
    "max_position_embeddings": 514,
}


def ready_made(bench: Bench) -> list[Row]:
    """Start-up and files count for selfqe, but not for the baseline."""
    segments = take(_SEGMENTS, unique_everseen(bench.train, lambda each: each.source))
    _score(bench, segments[:1])  # which downloads the encoder, or brings it into the disk's cache
    one, many = _score(bench, segments[:1]), _score(bench, segments)
    stock = _SAMPLE / _stock_seconds(bench, segments[:: _SEGMENTS // _SAMPLE][:_SAMPLE])
    speed = len(segments) / many.seconds
    return [
        Row("stock fp32 XLM-R large, random weights", stock, "segments a second"),
        Row(f"ready-made, {len(segments):,} of WMT19's", speed, "segments a second"),
        Row("that is", speed / stock, "times as many"),
        Row("its peak memory", many.megabytes, "MB"),
        Row("ready-made, one segment", one.seconds, "s"),
    ]


def _score(bench: Bench, segments: Sequence[Segment]) -> Finished:
    sources, translations, output = (bench.folder / f"wmt19.{x}" for x in ("src", "mt", "jsonl"))
    write_lines(sources, (each.source for each in segments))
    write_lines(translations, (each.translation for each in segments))
    files = "-s", sources, "-t", translations, "-o", output
    return bench.selfqe("score", *files, "--device", bench.device)


@torch.inference_mode()
def _stock_seconds(bench: Bench, segments: Sequence[Segment]) -> float:
    tokenizer = AutoTokenizer.from_pretrained("FacebookAI/xlm-roberta-base")  # the same as large's
    model = XLMRobertaModel(XLMRobertaConfig(**_XLMR_LARGE)).eval().to(bench.device)

    def encode(batches: Sequence[Sequence[Segment]]) -> None:
        for batch in batches:
            sides = [each.translation for each in batch], [each.source for each in batch]
            inputs = tokenizer(*sides, padding=True, return_tensors="pt").to(bench.device)
            model(**inputs).last_hidden_state[:, 0].cpu()

    batches = in_batches(by_length(segments), 16)
    encode(batches[:1])
    return bench.seconds(lambda: encode(batches))
