import unicodedata
from functools import cache
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfqe.encoding.accelerators import MARKS, without_marks
from selfqe.encoding.markup import blank_markup
from selfqe.encoding.pieces import count_words, piece_ids
from selfqe.encoding.tokenized_text import tokenize
from selfqe.encoding.words import locate_words, split_words, word_spans, words_in_chunk
from selfqe.models.encoder import load_pair_encoder

AWKWARD = [
    *"ab Ä1.,-'’“…\t\n\xa0\u2028\u3000\x1c\x85\0\ud800保存をコーกิ한",
    *"\u200b\u200c\u200d\u00ad\ufeff\u0301\u3099\ufe0f😀🇩",
    *["👩‍👩‍👧", "Datei", "[MASK]", "[SEP]", "</s>", "<mask>", "<b>", "{0}", "%s", "x" * 120],
    *["&", "_", "~", "(&F)"],
]
texts = st.lists(st.sampled_from(AWKWARD) | st.characters(), max_size=20).map("".join)
seeded = settings(derandomize=True, deadline=None, max_examples=150)
open_encoder = cache(load_pair_encoder)


@pytest.fixture(scope="module", params=["tiny_bert", "tiny_xlmr"])
def encoder(request):
    return open_encoder(request.getfixturevalue(request.param))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don't re-run 3.5, (ok)?", ["Don't", "re-run", "3.5", ",", "(", "ok", ")", "?"]),
        ("保存PDF文件。", ["保", "存", "PDF", "文", "件", "。"]),
        ("コピーを2回", ["コ", "ピ", "ー", "を", "2", "回"]),
        ("か\u3099く", ["か\u3099", "く"]),
        ("파일 저장", ["파일", "저장"]),
        ("फ़ाइल सहेजें", ["फ़ाइल", "सहेजें"]),
        ("gut👩‍👩‍👧🇩🇪👍🏽", ["gut", "👩‍👩‍👧", "🇩🇪", "👍🏽"]),
        ("Lo\u0308schen", ["Lo\u0308schen"]),
        ("a\u200bb Da\u00adtei \ufeff", ["a", "b", "Da\u00adtei"]),
        ("<b>Datei</b> {0}", ["Datei"]),
        ("&Datei Ö_ffnen, B&eenden ~Neu", ["Datei", "Ö_ffnen", ",", "B&eenden", "Neu"]),
        ("E-Mail-&Adresse „_Neu“ कॉ&पी", ["E-Mail-&Adresse", "„", "Neu", "“", "कॉ&पी"]),
        ("保存(&S)… Datei (_D) (x)", ["保", "存", "…", "Datei", "(", "x", ")"]),
        ("R&D & a&amp;b ~5", ["R", "&", "D", "&", "a", "&", "amp", ";", "b", "~", "5"]),
        ("user_id a_b_c", ["user_id", "a", "_", "b", "_", "c"]),
    ],
)
def test_words_of_raw_text(text, words):
    assert split_words(text) == words


@seeded
@given(texts)
def test_pretokenized_words_are_what_whitespace_separates(text):
    assert split_words(text, pretokenized=True) == text.split()


@seeded
@given(texts)
def test_raw_words_lie_in_order_and_leave_out_only_the_invisible(text):
    spans = word_spans(text)
    assert all(start < end for start, end in spans)
    assert all(first[1] <= second[0] for first, second in pairwise(spans))
    covered = {index for span in spans for index in range(*span)}
    for index, character in enumerate(blank_markup(text)):
        if character.isspace():
            assert index not in covered
        elif unicodedata.category(character) not in ("Cf", "Cc") and character not in MARKS:
            assert index in covered
    assert len(locate_words(text).gaps.spans) == len(spans) + 1


@seeded
@given(texts, st.booleans())
def test_encoded_text_has_every_word_and_no_special_token(encoder, text, pretokenized):
    pieces = encoder.encode_text(text, pretokenized)
    assert count_words(pieces) == len(word_spans(text, pretokenized))
    assert not len(pieces) or pieces[0] < 0
    special = set(encoder.tokenizer.all_special_ids) - {encoder.tokenizer.unk_token_id}
    assert special.isdisjoint(piece_ids(pieces).tolist())


@pytest.mark.parametrize("pretokenized", [False, True])
def test_pieces_are_the_stock_tokenizers(encoder, pretokenized):
    text = "Löschen Sie die (alte) Datei, Xylofone und E-Mails."
    stock = encoder.tokenizer(text, add_special_tokens=False).input_ids
    assert piece_ids(encoder.encode_text(text, pretokenized)).tolist() == stock


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        (unicodedata.normalize("NFD", "Größe ändern"), "Größe ändern"),
        ("&Datei lö_schen(~L)", "Datei löschen"),
        ("„Datei“ – so’n", '"Datei" - so\'n'),
    ],
)
def test_other_forms_of_a_text_get_the_same_pieces(encoder, text, plain):
    assert encoder.encode_text(text, False).tolist() == encoder.encode_text(plain, False).tolist()


def test_running_text_is_cut_as_if_it_had_no_accelerator_marks(encoder):
    texts = "&Die Da_tei lö~schen, bitte", "Die Datei löschen, bitte"
    marked, plain = (
        [x.tolist() for x in tokenize(encoder.tokenizer, text, False)] for text in texts
    )
    assert marked == plain


@pytest.mark.parametrize("name", ["user_id", "„user_id“", "Drag&Drop", "utf8_name", "用user_id를"])
def test_a_name_is_read_as_it_is_written(name):
    assert list(words_in_chunk(name)) == split_words(name)
    assert without_marks(f"&Set {name}") == f"Set {name}"
