import tarfile
from dataclasses import asdict, replace

import numpy as np
import pytest

from selfqe.data.wmt import YEARS, Submission, score_lines, tag_lines
from selfqe.evaluation.figures import outcome_of
from selfqe.files import write_json, write_lines
from selfqe.metrics.outcome import Outcome
from selfqe.segments import Assessment, Labels, Segment, Word

GOLD_TAGS = "OK BAD OK OK BAD\nOK\nOK BAD OK\n"


@pytest.fixture
def measure(selfqe, tmp_path):
    def run(kind, ours, gold):
        for name, text in (("ours", ours), ("gold", gold)):
            (tmp_path / name).write_bytes(text.encode())
        return selfqe("metrics", f"--{kind}", "ours", f"--gold-{kind}", "gold")

    return run


def assessment(score, words, gaps):
    words, gaps = ([Word("w", 0, 1, 0.5, tag) for tag in tags.split()] for tags in (words, gaps))
    return Assessment(Segment("w " * len(words), "w " * len(words)), score, words, gaps, words)


ASSESSMENTS = [assessment(0.25, "BAD OK", "OK OK BAD"), assessment(0.5, "OK BAD", "BAD OK OK")]


def test_correlations_are_signed_and_windows_files_are_read(measure):
    figures = measure("scores", "\ufeff3\r\n2\r\n1\r\n", "1\n2\n3").json()
    expected = {"pearson": -1, "spearman": -1, "mae": 4 / 3, "rmse": (8 / 3) ** 0.5}
    assert figures == pytest.approx(expected, abs=1e-5)


def test_document_scores_are_matched_by_id(measure):
    assert measure("scores", "b\t2\nc\t7\na\t1\n", "a 1\nb 2\nc 7\n").json()["mae"] == 0


def test_words_and_gaps_are_counted_apart_and_together(measure):
    figures = measure("tags", GOLD_TAGS.replace("OK BAD\n", "OK OK\n"), GOLD_TAGS).json()
    f1_bad = {name: each["f1_bad"] for name, each in figures.items()}
    assert f1_bad == {"words": 1, "gaps": 0, "words_and_gaps": 0.8}


@pytest.mark.parametrize(
    "files",
    [
        ("BAD OK\n\nBAD\n", GOLD_TAGS),
        (GOLD_TAGS, "BAD OK\n\nBAD\n"),
        ("OK BAD OK\nOK OK OK\n", "BAD\nOK\n"),  # odd lengths alone do not prove gaps
    ],
)
def test_words_are_measured_when_only_one_file_has_gaps(measure, files):
    assert measure("tags", *files).json() == {
        "words": {"f1_ok": 1, "f1_bad": 1, "f1_mult": 1, "mcc": 1}
    }


@pytest.mark.parametrize("year", YEARS)
def test_each_years_submission_is_measured_against_that_years_labels(measure, year):
    to = Submission(year, "en-de", size=(1000, 200, 1))

    def file(lines):
        return "\n".join(lines) + "\n"

    assert (
        measure("scores", file(score_lines(ASSESSMENTS, "hter", to)), ".75\n.5").json()["mae"] == 0
    )
    gold = "BAD OK BAD\nOK BAD OK" if year >= 2022 else "OK BAD OK OK BAD\nBAD OK OK BAD OK"
    figures = measure("tags", file(tag_lines(ASSESSMENTS, False, to)), gold).json()
    assert [each["mcc"] for each in figures.values()] == [1] * (1 if year >= 2022 else 3)
    figures = measure("tags", file(tag_lines(ASSESSMENTS, True, to)), "BAD OK\nOK BAD").json()
    assert [each["mcc"] for each in figures.values()] == [1]


def test_source_tags_are_found_in_a_file_with_all_three_kinds(measure):
    to = Submission(2020, "en-de")
    lines = [*tag_lines(ASSESSMENTS, False, to), *tag_lines(ASSESSMENTS, True, to)]
    lines.append("en-de\tselfqe\tSRC\t1\t2\tw\tOK")
    figures = measure("tags", "\n".join(lines) + "\n\n", "BAD OK\nOK BAD OK").json()
    assert list(figures) == ["source"] and figures["source"]["mcc"] == 1


@pytest.mark.parametrize(
    ("kind", "ours", "gold", "message"),
    [
        ("scores", "1\n2\n", "1\n2\n3\n", "ours has 2 scores, and gold has 3"),
        ("scores", "1\nnan\n", "1\n2\n", "ours, line 2"),
        ("scores", "a 1\nb 2\n", "a 1\nc 2\n", "ours has no score for c"),
        ("scores", "", "", "0 scores"),
        ("tags", "OK\n", GOLD_TAGS, "ours tags 1 segments, and gold 3"),
        ("tags", "OK OK OK OK OK\nOK\nOK OK\n", GOLD_TAGS, "ours, segment 3 of 3: 2 tags"),
        ("tags", "OK\nGOOD\n", "OK\nOK\n", "ours, line 2: 'GOOD'"),
        ("tags", "", GOLD_TAGS, "no kind of tag in common"),
    ],
)
def test_files_that_do_not_match_are_refused(measure, kind, ours, gold, message):
    assert message in measure(kind, ours, gold).refusal()


@pytest.mark.parametrize("flags", ["", "--scores a", "--tags a --gold-tags b --gold-scores c"])
def test_a_file_without_its_partner_is_refused(selfqe, flags):
    assert "--scores with --gold-scores" in selfqe("metrics", *flags.split()).refusal()


def test_a_document_that_the_predictions_omit_gives_both_figures(selfqe, tmp_path):
    header = "segment_id\tannotation_start\tannotation_length\tseverity"
    for name in "ab":
        files = {"source.segments": "Save", "mt.segments": "Wort", "total_words": "10"}
        files |= {"document_mqm": "50", "annotations.tsv": f"{header}\n0\t0\t4\tmajor"}
        for file, text in files.items():
            write_lines(tmp_path / "gold" / name / file, [text])
    write_lines(tmp_path / "ours", ["a\t0\t0\t4\tmajor"])
    figures = selfqe("metrics", "--annotations", "ours", "--gold-documents", "gold").json()
    assert figures == {"annotation_f1": 0.5, "annotation_f1_wmt": 1}


@pytest.mark.data
def test_the_wmt19_winner_gets_its_published_figures(selfqe, data_dir, tmp_path):
    for name in ("submissions-qe2019", "task1_en-de_test", "task2_en-fr_test_gold"):
        with tarfile.open(data_dir / f"wmt19/{name}.tar.gz") as archive:
            archive.extractall(tmp_path, filter="data")

    def ours(name):
        return next(tmp_path.rglob(f"UNBABEL_{name}"))

    figures = selfqe(
        *("metrics", "--scores", ours("1_EN-DE_ENSEMBLE.hter"), "--gold-scores", "test/test.hter"),
        *("--tags", ours("1_EN-DE_ENSEMBLE.tags"), "--gold-tags", "test/test.tags"),
    ).json()
    documents = selfqe(
        *("metrics", "--scores", ours("2a_EN-FR_LINBERT.mqm")),
        *("--annotations", ours("2b_EN-FR_BERT.tsv"), "--gold-documents", "test/task2_en-fr_test"),
    ).json()
    for found, published in (
        (figures, {"pearson": 0.5718, "spearman": 0.6221}),
        (figures["words_and_gaps"], {"f1_mult": 0.4752, "mcc": 0.4585}),
        (figures["words"], {"f1_mult": 0.4851, "mcc": 0.4510}),
        (documents, {"annotation_f1": 0.4811, "pearson": 0.3744}),
    ):
        assert {name: round(found[name], 4) for name in published} == published


def test_compare_names_the_better_file_of_scores(selfqe, tmp_path):
    gold, noise = np.random.default_rng(0).normal(size=(2, 60))
    for name, scores in {"gold": gold, "good": gold + noise / 4, "poor": gold + noise}.items():
        write_lines(tmp_path / name, map(str, scores))
    result = selfqe("compare", "poor", "good", "--gold-scores", "gold").json()["pearson"]
    assert result["verdict"] == "second is better" and result["high"] < 0
    assert result["first"] == pytest.approx(np.corrcoef(gold, gold + noise)[0, 1])
    assert "need --gold-scores" in selfqe("compare", "poor", "good").refusal()


def write_job(folder, tags, gold):
    outcome = Outcome(tags={"words": tags}, gold_tags={"words": gold})
    write_json(folder / "predictions/test.outcome.json", asdict(outcome))


def test_compare_reads_jobs_and_repeats_itself(selfqe, tmp_path):
    gold = [[1, 0, 0]] * 20
    write_job(tmp_path / "good", gold, gold)
    write_job(tmp_path / "poor", [[1, 1, 0], [0, 0, 0]] * 10, gold)
    results = selfqe("compare", "good", "poor").json()
    assert [results[name]["verdict"] for name in ("f1_mult", "mcc")] == ["first is better"] * 2
    assert selfqe("compare", "good", "poor").json() == results
    same = selfqe("compare", "poor", "poor").json()["mcc"]
    assert (same["p_value"], same["verdict"]) == (1, "no significant difference")


def test_compare_refuses_jobs_that_cannot_be_paired(selfqe, tmp_path):
    write_job(tmp_path / "a", [[1, 0]], [[1, 0]])
    write_job(tmp_path / "b", [[1, 0]], [[0, 1]])
    write_lines(tmp_path / "c/predictions/test.outcome.json", ["{"])
    assert "same labels" in selfqe("compare", "a", "b").refusal()
    assert "10 segments or more" in selfqe("compare", "a", "a").refusal()
    assert "damaged" in selfqe("compare", "a", "c").refusal()
    assert "with a dev set" in selfqe("compare", "a", "a", "--split", "dev").refusal()


@pytest.mark.parametrize("gold_name", ["gold.hter", "gold.txt"])
def test_files_may_run_either_way(selfqe, tmp_path, gold_name):
    gold, noise = np.random.default_rng(0).random((2, 60)).round(1)
    for name, scores in {gold_name: gold, "good.txt": 1 - gold, "chance.txt": noise}.items():
        write_lines(tmp_path / name, map(str, scores))
    command = selfqe("compare", "good.txt", "chance.txt", "--gold-scores", gold_name)
    assert [each["verdict"] for each in command.json().values()] == ["first is better"] * 2
    assert "good.txt runs the other way" in command.err
    flags = "--scores", "good.txt", "--gold-scores", gold_name, "--scale", "hter"
    figures = selfqe("metrics", *flags).json()
    assert (figures["pearson"], figures["auc"]) == pytest.approx((-1, 1))


def test_a_file_that_names_its_scale_is_not_excused_for_running_the_wrong_way(selfqe, tmp_path):
    gold = np.random.default_rng(0).random(30)
    for name, scores in {
        "gold.hter": gold,
        "wrong.hter": 1 - gold,
        "right.score": 1 - gold,
    }.items():
        write_lines(tmp_path / name, map(str, scores))
    result = selfqe("compare", "wrong.hter", "right.score", "--gold-scores", "gold.hter").json()
    assert (result["pearson"]["first"], result["pearson"]["second"]) == pytest.approx((-1, 1))


def test_compare_takes_two_settings_of_a_sweep_over_their_seeds(selfqe, tmp_path):
    gold = [[1, 0, 0]] * 20
    for lr, wrong in (("1", [1, 2, 3]), ("2", [15, 16, 17]), ("3", [0, 1, 19])):
        for seed, count in enumerate(wrong):
            job = tmp_path / f"sweep/{lr}-{seed}"
            write_job(job, [[0, 1, 0]] * count + gold[count:], gold)
            write_json(job / "job.json", {"overrides": {"lr": lr, "seed": seed}})
            write_json(job / "metrics.json", {})
    steady, erratic = (
        selfqe("compare", "sweep", "--first", first, "--second", "lr=2").json()["mcc"]
        for first in ("lr=1", "lr=3")
    )
    assert (steady["verdict"], steady["seeds"]) == ("first is better", [3, 3])
    assert erratic["difference"] > 0.5 and erratic["verdict"] == "no significant difference"
    assert "differ in lr" in selfqe("compare", "sweep", "sweep").refusal()
    assert "--first and --second" in selfqe("compare", "sweep").refusal()


@pytest.mark.parametrize("year", [2019, 2022])
def test_the_end_mark_counts_alike_in_a_job_and_in_its_files(measure, year):
    labels = [Labels(words=[1, 1], end=1), Labels(words=[0, 1], end=0)]
    judged = [
        replace(each, segment=replace(each.segment, labels=gold))
        for each, gold in zip(ASSESSMENTS, labels, strict=True)
    ]
    lines = "\n".join(tag_lines(judged, False, Submission(year, "en-de")))
    from_files = measure("tags", lines, "BAD BAD BAD\nOK BAD OK").json()["words"]["mcc"]
    assert outcome_of(judged, None).figures()["mcc"] == from_files == pytest.approx(0.5**0.5)


def table(header, *rows):
    return "\n".join([f"lp\tgold\tsid\t{header}", *rows]) + "\n"


@pytest.mark.parametrize("numbers", [(0, 1, 2), (0, 2)])
def test_wmt23s_table_is_read_by_pair_without_its_hallucinations(measure, numbers):
    rows = [f"en-de\tgold\t{n}\t{x}" for n, x in enumerate((1, "hallucination", 3))]
    gold = table("score", "zh-en\tgold\t0\t9", *rows)
    ours = "".join(f"en-de\tmine\t{n}\t{n + 1}\n" for n in numbers)
    figures = measure("scores", f"1\n1\n1\n{ours}", gold).json()
    assert (figures["mae"], figures["hallucinations_left_out"]) == (0, 1)
    assert "holds en-de, zh-en" in measure("scores", "1\n2\n3\n", gold).refusal()


def test_wmt23s_tags_and_spans_are_measured(measure, selfqe, tmp_path):
    left_out = "en-de\tgold\t0" + "\thallucination" * 3
    gold = table("mt\tmttok\ttags", left_out, "en-de\tgold\t1\tab\tab <EOS>\tBAD OK")
    assert measure("tags", "OK\nBAD OK\n", gold).json()["words"]["mcc"] == 1
    rows = "en-de\tx\t0\tno\t-1\t-1\tno-error", 'en-de\tx\t1\t"a ""b"" c"\t0 2\t1 5\tminor major'
    ours = "en-de\tx\t0\tno\t0\t2\tmajor\n" + 'en-de\tx\t1\ta "b" c\t2\t5\tmajor\n'
    write_lines(tmp_path / "hallucinations_idx.tsv", ["lp\tsid", "en-de\t0"])
    figures = measure("spans", ours, table("mt\tstart_id\tend_id\terror", *rows)).json()
    expected = {"span_f1": 6 / 7, "span_precision": 1, "span_recall": 0.75}
    assert figures == expected | {"hallucinations_left_out": 1}
