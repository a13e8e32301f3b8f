from selfqe.encoding import memo
from selfqe.encoding.memo import Memo


def test_a_word_is_worked_out_once():
    calls = []
    lengths = Memo(lambda word: calls.append(word) or len(word))
    assert [lengths[word] for word in ("a", "bc", "a")] == [1, 2, 1]
    assert calls == ["a", "bc"]


def test_neither_many_words_nor_long_ones_fill_memory(monkeypatch):
    monkeypatch.setattr(memo, "_MOST_ENTRIES", 10)
    numbers = Memo(int)
    assert [numbers[str(number)] for number in range(95)] == list(range(95))
    assert 0 < len(numbers) <= 10
    assert numbers["1" * 100] == int("1" * 100) and "1" * 100 not in numbers
