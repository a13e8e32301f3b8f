import tarfile
from statistics import correlation

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfqe.data.documents import (
    read_annotations,
    read_documents,
    write_annotations,
    write_document_scores,
)
from selfqe.data.wmt_reading import read_scores
from selfqe.errors import InputError
from selfqe.metrics.annotations import annotation_f1
from selfqe.spans import IOB_TAGS, SEVERITIES, Annotation, Part, mqm

HEADER = "segment_id\tannotation_start\tannotation_length\tseverity\tseverity_weight\tcategory\n"
TEXT = {
    "source.segments": "The green house is here.\nBuy a tent.\n",
    "mt.segments": "Le maison vert est ici.\nAchetez tente légère.\n",
}
LABELS = {
    "annotations.tsv": HEADER
    + "0 1\t0 14\t2 6\tminor\t1\tAgreement\n1\t7\t1\tminor\t1\tOmission\n",
    "document_mqm": "75.000000\n",
    "total_words": "8\n",
}


def make(folder, files, encode=str.encode):
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_bytes(encode(text))


def test_a_labelled_document(tmp_path):
    make(tmp_path / "tent", TEXT | LABELS)
    (tmp_path / "._tent").write_bytes(b"\0")
    (tmp_path / ".git").mkdir()
    [document] = read_documents(tmp_path)
    assert (document.id, document.total_words, document.mqm) == ("tent", 8, 75)
    assert document.annotations == [
        Annotation("minor", (Part(0, 0, 2), Part(1, 14, 6))),
        Annotation("minor", (Part(1, 7, 1),)),
    ]
    first, second = document.segments
    assert (second.id, second.document, second.source) == (1, "tent", "Buy a tent.")
    assert (second.labels.words, second.labels.gaps) == ([0, 0, 1, 0], [0, 1, 0, 0, 0])
    assert [IOB_TAGS[tag] for tag in second.labels.iob] == ["O", "O", "B-minor", "O"]
    # The error in both segments is paid for once.
    assert (first.labels.sentence, second.labels.sentence) == pytest.approx((500 / 6, 75))


def test_files_saved_on_windows_read_the_same(tmp_path):
    make(tmp_path / "a", TEXT | LABELS)
    make(tmp_path / "b", TEXT | LABELS, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"))
    clean, windows = read_documents(tmp_path)
    assert [s.labels for s in windows.segments] == [s.labels for s in clean.segments]
    assert (windows.annotations, windows.mqm) == (clean.annotations, clean.mqm)


def test_an_unlabelled_document_counts_its_words_unless_told(tmp_path):
    make(tmp_path / "a", TEXT)
    make(tmp_path / "b", TEXT | {"total_words": "8"})
    counted, told = read_documents(tmp_path)
    assert (counted.total_words, told.total_words) == (10, 8)
    assert (counted.mqm, counted.annotations, counted.segments[0].labels) == (None, [], None)
    with pytest.raises(InputError, match=r"a.total_words"):
        read_documents(tmp_path, labelled=True)


def test_a_document_with_no_errors_and_no_words(tmp_path):
    files = {"annotations.tsv": "", "document_mqm": "100", "total_words": "0"}
    make(tmp_path / "a", dict.fromkeys(TEXT, "\n") | files)
    [segment] = read_documents(tmp_path)[0].segments
    assert (segment.labels.sentence, segment.labels.gaps) == (100, [0])


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("0\t20\t4\tmajor", r"20\.\.24 lies outside segment 0, which has 23"),
        ("2\t0\t1\tmajor", "no segment 2"),
        ("0\t0\t1\tfatal", "unknown severity 'fatal'"),
        ("0\t-1\t1\tmajor", "'-1' is not a whole number from 0 up"),
        ("0 0\t1\t1\tmajor", "each span needs"),
        ("\t\t\tmajor", "each span needs"),
        ("0 0 1 major", "tab-separated"),
    ],
)
def test_a_bad_annotation_names_the_document_and_line(tmp_path, row, problem):
    make(tmp_path / "tent", TEXT | LABELS | {"annotations.tsv": f"{HEADER}\n{row}\n"})
    with pytest.raises(InputError, match=rf"tent.annotations\.tsv, line 3: .*{problem}"):
        read_documents(tmp_path)


@pytest.mark.parametrize("name", TEXT | LABELS)
def test_a_missing_file_is_named(tmp_path, name):
    make(tmp_path / "tent", TEXT | LABELS)
    (tmp_path / "tent" / name).unlink()
    with pytest.raises(InputError, match=f"tent.{name}"):
        read_documents(tmp_path)


@pytest.mark.parametrize(
    ("name", "text"), [("document_mqm", "nan"), ("total_words", ""), ("mt.segments", "Un.\n")]
)
def test_a_damaged_file_is_named(tmp_path, name, text):
    make(tmp_path / "tent", TEXT | LABELS | {name: text})
    with pytest.raises(InputError, match=f"tent.{name}"):
        read_documents(tmp_path)


def test_a_folder_without_documents(tmp_path):
    with pytest.raises(InputError, match="no documents"):
        read_documents(tmp_path)
    with pytest.raises(InputError, match="no such folder"):
        read_documents(tmp_path / "absent")


def test_predictions_are_written_in_wmt_formats(tmp_path):
    annotation = Annotation("major", (Part(0, 3, 2), Part(1, 9, 0)))
    write_annotations(tmp_path / "spans", {"a": [annotation], "b": []})
    write_document_scores(tmp_path / "scores", {"a": 12.5, "b": 100.0})
    assert (tmp_path / "spans").read_bytes() == b"a\t0 1\t3 9\t2 0\tmajor\n"
    assert (tmp_path / "scores").read_bytes() == b"a\t12.5\nb\t100.0\n"


def test_an_id_that_would_break_the_format_is_refused(tmp_path):
    with pytest.raises(InputError, match="document id"):
        write_document_scores(tmp_path / "scores", {"a": 1.0, "b\tc": 2.0})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("line", "problem"), [("b", "expected a document"), ("b\t1,5", "'1,5'"), ("a 2", "second")]
)
def test_a_bad_score_names_the_line(tmp_path, line, problem):
    (tmp_path / "scores").write_text(f"a\t1\n{line}\n")
    with pytest.raises(InputError, match=f"scores, line 2: .*{problem}"):
        read_scores(tmp_path / "scores")


ids = st.text('aé0 "猫', min_size=1).map(str.strip).filter(bool)
parts = st.lists(st.builds(Part, *[st.integers(0, 999)] * 3), min_size=1, max_size=3).map(tuple)
annotations = st.lists(st.builds(Annotation, st.sampled_from(SEVERITIES), parts), min_size=1)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.dictionaries(ids, annotations, max_size=3), st.dictionaries(ids, st.floats(0, 100)))
def test_predictions_read_back_as_written(tmp_path_factory, by_document, scores):
    path = tmp_path_factory.mktemp("predictions") / "file"
    write_annotations(path, by_document)
    assert read_annotations(path) == by_document
    write_document_scores(path, scores)
    assert read_scores(path) == scores


def unpack(archive, folder, wanted=""):
    with tarfile.open(archive) as tar:
        tar.extractall(folder, (member for member in tar if wanted in member.name), filter="data")


@pytest.mark.data
@pytest.mark.parametrize(
    ("archive", "sizes"),
    [
        ("wmt19/task2_en-fr_traindev.tar.gz", [200, 1000]),
        ("wmt19/task2_en-fr_test_gold.tar.gz", [180]),
        ("wmt20/qe-task3-enfr-traindev.tar.gz", [200, 1448]),
    ],
)
def test_the_formula_gives_every_published_mqm(data_dir, tmp_path, archive, sizes):
    unpack(data_dir / archive, tmp_path)
    sets = [read_documents(path) for path in sorted(tmp_path.glob("*/*")) if path.is_dir()]
    assert [len(documents) for documents in sets] == sizes
    for document in (document for documents in sets for document in documents):
        severities = [annotation.severity for annotation in document.annotations]
        assert mqm(severities, document.total_words) == pytest.approx(document.mqm, abs=1e-6)


@pytest.mark.data
def test_the_wmt19_winner_gets_its_published_figures(data_dir, tmp_path):
    unpack(data_dir / "wmt19/task2_en-fr_test_gold.tar.gz", tmp_path)
    unpack(data_dir / "wmt19/submissions-qe2019.tar.gz", tmp_path, "document-level")
    documents = read_documents(tmp_path / "test/task2_en-fr_test")
    submissions = tmp_path / "submissions-qe2019/document-level"
    predicted = read_annotations(submissions / "UNBABEL_2b_EN-FR_BERT.tsv")
    gold = {document.id: document.annotations for document in documents}
    assert annotation_f1(predicted, gold) == pytest.approx(0.4811, abs=5e-5)
    scores = read_scores(submissions / "UNBABEL_2a_EN-FR_LINBERT.mqm")
    pearson = correlation([scores[d.id] for d in documents], [d.mqm for d in documents])
    assert pearson == pytest.approx(0.3744, abs=5e-5)
