"""What bounds scoring on a fast GPU: python -m benchmarks.main_process MODEL SCORE-FLAGS...

It prints the CPU time that the main process of `selfqe score` spends on each segment, in chunks of
a GPU's size. The network's own arithmetic is taken out, since a GPU would do that. Take a tiny
estimator, and compare --workers=0 with --workers=2.
"""

import sys
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any
from unittest.mock import patch

import selfqe
from selfqe.cli import score
from selfqe.process import set_up_process

if TYPE_CHECKING:  # each worker imports this module too, and should do without torch
    from selfqe.scoring.model import Model


def measure(model: "Model", arguments: Sequence[str]) -> float:
    """Microseconds for each segment."""
    in_network, segments = 0.0, 0
    network, predict = model.scorer.model.predict, model.scorer.predict

    def timed(*inputs: Any) -> Any:
        nonlocal in_network
        start = time.thread_time()
        outputs = network(*inputs)
        in_network += time.thread_time() - start
        return outputs

    def counted(chunk: Sequence[Any]) -> Any:
        nonlocal segments
        segments += len(chunk)
        return predict(chunk)

    replaced: list[tuple[object, str, Callable[..., Any] | bool]] = [
        (model.scorer.model, "predict", timed),
        (model.scorer, "predict", counted),
        (score, "load_model", lambda _: model),
        (type(model), "_on_gpu", True),
    ]
    for each in replaced:
        patch.object(*each).start()
    start = time.process_time()
    score.run(arguments)
    return 1e6 * (time.process_time() - start - in_network) / segments


if __name__ == "__main__":
    import torch

    set_up_process()
    torch.set_num_threads(1)  # so that the network's time is all in one thread
    result = measure(selfqe.load(sys.argv[1], device="cpu"), sys.argv[1:])
    print(f"{result:.0f} microseconds a segment", file=sys.stderr)
