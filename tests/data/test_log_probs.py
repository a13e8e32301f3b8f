import pytest

from selfqe.data.log_probs import log_prob_features, read_log_prob_features
from selfqe.errors import InputError


def test_mean_and_population_deviation():
    assert log_prob_features([-1, -3]) == {"tp": -2, "sent_std": 1}
    assert log_prob_features([-0.5]) == {"tp": -0.5, "sent_std": 0}


def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path):
    path = tmp_path / "word_probas"
    path.write_bytes(b"\xef\xbb\xbf-1.0 -3e0 \r\n-0.0000")
    assert list(read_log_prob_features(path)) == [
        {"tp": -2, "sent_std": 1},
        {"tp": 0, "sent_std": 0},
    ]


@pytest.mark.parametrize("line", ["-1 word", "nan", "-inf", "-1 -1e300", "0.7", "-0,5"])
def test_a_bad_line_is_named(tmp_path, line):
    path = tmp_path / "word_probas"
    path.write_text(f"-1\n{line}\n")
    with pytest.raises(InputError, match=r"word_probas, line 2: .*log-probabilit"):
        list(read_log_prob_features(path))
