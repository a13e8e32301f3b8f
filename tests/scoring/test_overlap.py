from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Event

import pytest

from selfqe import Segment, load
from selfqe.scoring.model import Model
from selfqe.scoring.overlap import in_order


@pytest.fixture
def threads():
    with ThreadPoolExecutor(2) as executor:
        yield executor


@pytest.mark.parametrize("size", [0, 1, 5])
def test_results_keep_their_order_and_labels(threads, size):
    results = in_order(threads, str, enumerate(range(size)), 2)
    assert list(results) == [(number, str(number)) for number in range(size)]


def test_the_next_item_is_worked_on_meanwhile_and_no_further_one(threads):
    started, items = [Event() for _ in range(3)], count()
    next(in_order(threads, lambda item: started[item].set(), enumerate(items), 1))
    assert started[1].wait(30)
    assert next(items) == 2


def test_an_error_reaches_the_caller(threads):
    with pytest.raises(ZeroDivisionError):
        list(in_order(threads, lambda item: 1 / item, enumerate([1, 0, 2]), 1))


def test_the_thread_that_feeds_a_gpu_changes_no_result(tagger, monkeypatch):
    model = load(tagger, precision="fp32", device="cpu")
    segments = [Segment("Save it", f"Datei {number}", number) for number in range(300)]
    expected = [each.score for each in model.assess(segments)]
    monkeypatch.setattr(Model, "_on_gpu", True)
    monkeypatch.setattr("selfqe.scoring.model._CHUNK", 2)
    assert [each.score for each in model.assess(segments)] == pytest.approx(expected, abs=1e-5)
