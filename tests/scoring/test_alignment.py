import shutil
from random import Random

import numpy as np
import pytest

from selfqe import load
from selfqe.encoding.tokenized_text import tokenize
from selfqe.encoding.words import split_words
from selfqe.errors import ModelError
from selfqe.models.encoder import load_pair_encoder
from selfqe.scoring.alignment import DEFAULT_ENCODER, _gaps
from selfqe.scoring.untrained import write_alignment
from selfqe.segments import Segment

PIECES = [
    "Datei",
    "file",
    "Bildschirmfoto",
    "文件",
    "„",
    "…",
    "<b>",
    "%s",
    "[MASK]",
    "\u200b",
    "é",
    "",
]


@pytest.fixture(scope="module", params=["tiny_bert", "tiny_xlmr"])
def model(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("alignment") / "model"
    write_alignment(folder, request.getfixturevalue(request.param), {})
    return load(folder, precision="fp32", device="cpu")


def random_text(rng, most):
    return rng.choice(["", " "]).join(rng.choices(PIECES, k=rng.randrange(most)))


def test_no_layer_is_swapped_for_a_kernel_from_the_hub(model):
    assert not model.scorer.model.transformer.use_kernels


def test_words_get_the_pieces_of_the_running_text(tiny_bert):
    tokenizer = load_pair_encoder(tiny_bert).tokenizer
    text = tokenize(tokenizer, "<b>Datei</b>. 文件 qx", pretokenized=False)
    pieces = tokenizer.convert_ids_to_tokens(text.ids.tolist())
    by_word = [pieces[start:end] for start, end in zip(text.starts, text.ends, strict=True)]
    assert by_word == [["Datei"], ["."], ["文"], ["件"], ["q", "##x"]]
    assert text.by_word(np.arange(6)).tolist() == [0, 1, 2, 3, 4.5]


def test_every_word_of_any_text_gets_a_score_that_its_neighbours_do_not_change(model):
    rng = Random(0)
    segments = [
        Segment(*(random_text(rng, rng.choice([4, 150])) for _ in "st"), 0, rng.random() < 0.5)
        for _ in range(40)
    ]
    for segment, together in zip(segments, model.scorer.predict(segments), strict=True):
        (alone,) = model.scorer.predict([segment])
        words, source = (
            len(split_words(x, segment.pretokenized)) for x in (segment.translation, segment.source)
        )
        assert list(map(len, together.tags.values())) == [words, words + 1, source]
        for head in ("words", "source"):
            assert alone.tags[head] == pytest.approx(together.tags[head], abs=1e-4)
        assert all(0 <= x <= 1 for x in [alone.score, *np.concatenate(list(alone.tags.values()))])


def test_a_copy_aligns_perfectly_and_is_marked_down_unless_it_is_a_name(model):
    name, copy = model.score(*[["GIMP 2", "open the file and the window"]] * 2)
    assert name.score == pytest.approx(1, abs=1e-4)
    assert copy.score == pytest.approx(1 - (6 / 7) ** 2, abs=1e-4)


def test_missing_source_words_show_in_the_gap_after_the_last_covered_one():
    covered, gap_after = np.array([0.9, 0.8, 0.2, 0.1, 0.7]), np.array([1, 2, 1, 3, 3])
    assert _gaps(covered, gap_after, 3).tolist() == [0.9, 0.9, 0.1, 0.7]


def test_the_folder_names_its_encoder_and_notices_its_loss(tiny_bert, tmp_path):
    encoder = shutil.copytree(tiny_bert, tmp_path / "encoder")
    write_alignment(tmp_path / "model", encoder, {})
    load(tmp_path / "model").save(tmp_path / "copy")
    assert {file.name for file in (tmp_path / "copy").iterdir()} == {"selfqe.json", "README.md"}
    shutil.rmtree(encoder)
    with pytest.raises(ModelError, match="no longer at"):
        load(tmp_path / "copy")


@pytest.mark.weights
def test_labse_finds_a_dropped_clause(tmp_path):
    write_alignment(tmp_path / "model", DEFAULT_ENCODER, {})
    source = "Save the file and restart the computer."
    texts = [
        "Speichern Sie die Datei und starten Sie den Computer neu.",
        "Speichern Sie die Datei.",
    ]
    whole, cut_short = load(tmp_path / "model").score([source] * 2, texts)
    assert cut_short.score < whole.score - 0.05
    assert min(cut_short.source_words, key=lambda x: x.score).text in ("and", "restart", "computer")
