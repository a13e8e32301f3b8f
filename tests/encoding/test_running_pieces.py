import pickle
from math import nan

import numpy as np
import pytest
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from selfqe.encoding.groups import to_groups, to_words
from selfqe.encoding.pieces import PairEncoder, count_words, piece_ids
from selfqe.encoding.running_pieces import RunningEncoder
from selfqe.encoding.words import split_words

LETTERS = "ファイルを開くไฟล์ab."
PIECES = [
    "ファイル",
    "##を",
    "##イルを",
    "ไฟล",
    *LETTERS,
    *(f"##{x}" for x in LETTERS if x != "を"),
]


def wordpiece():
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *PIECES]
    tokenizer = transformers.BertTokenizer(
        {piece: index for index, piece in enumerate(pieces)}, do_lower_case=False
    )
    return PairEncoder(tokenizer, transformers.BertConfig())


def sentencepiece():
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", "ファイル", "▁ไฟล", *LETTERS, "<mask>"]
    tokenizer = transformers.XLMRobertaTokenizer([(piece, -1.0) for piece in pieces])
    return PairEncoder(tokenizer, transformers.XLMRobertaConfig())


ENCODERS = [RunningEncoder.of(make()) for make in (wordpiece, sentencepiece)]


def pieces_of(encoder, text):
    ids = piece_ids(encoder.encode_text(text, False)).tolist()
    return ENCODERS[0].tokenizer.convert_ids_to_tokens(ids)


def test_a_run_of_characters_gets_the_pieces_of_its_tokenizer():
    encoder, text = ENCODERS[0], "ファイルを開く ab."
    assert pieces_of(encoder, text) == encoder.tokenizer.tokenize(text)
    assert pieces_of(encoder, text)[:2] == ["ファイル", "##を"]
    assert encoder.group_sizes(text, False) == [4, 1, 1, 1, 1, 1]
    assert pieces_of(pickle.loads(pickle.dumps(encoder)), text) == pieces_of(encoder, text)


def test_the_encoder_that_it_was_made_from_is_unchanged():
    plain = wordpiece()
    before = plain.fingerprint
    running = RunningEncoder.of(plain)
    running.encode_text("ファイル", False)
    assert pieces_of(plain, "ファイル") == list("ファイル")
    assert running.fingerprint != before == plain.fingerprint


def test_one_unknown_character_does_not_hide_its_run():
    assert pieces_of(ENCODERS[0], "ファヌル") == ["フ", "ァ", "[UNK]", "ル"]


@pytest.mark.parametrize("encoder", ENCODERS)
@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.sampled_from([*LETTERS, " ", "ファイル", "ヌ", "\u200b", "{0}", "&"]), max_size=60)
)
def test_groups_cover_every_word_once(encoder, parts):
    text = "".join(parts)
    sizes = encoder.group_sizes(text, False) or [1] * len(split_words(text))
    assert sum(sizes) == len(split_words(text))
    assert len(sizes) == count_words(encoder.encode_text(text, False))
    assert all(sizes)


def test_tags_go_to_groups_and_back():
    sizes = [2, 1, 2]
    np.testing.assert_equal(to_groups("words", [0, 1, nan, nan, 0], sizes), [1, nan, 0])
    np.testing.assert_equal(to_groups("gaps", [0, 1, 0, 0, 0, 1], sizes), [1, 0, 0, 1])
    assert to_words("words", [0.1, 0.2, 0.3], sizes, 1).tolist() == [0.1, 0.1, 0.2, 0.3, 0.3]
    assert to_words("gaps", [0.1, 0.2, 0.3, 0.4], sizes, 1).tolist() == [0.1, 1, 0.2, 0.3, 1, 0.4]
