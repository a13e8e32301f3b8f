import csv
import json

import numpy as np
import pytest
from support import SAMPLE

from selfqe.errors import InputError
from selfqe.reports import sweep as reports
from selfqe.reports.sweep_jobs import read_sweep
from selfqe.reports.sweep_plots import (
    plot_learning_curves,
    plot_metrics,
    plot_precision_recall,
    plot_threshold,
)
from selfqe.reports.table import Baseline, table_of

HISTORY = "step,metric,value\n"
CURVE = "threshold,precision,recall,f1_mult\n"
TABLES = {"table.md", "table.csv", "table.tex"}


def write_report(folder):
    return reports.write_report(read_sweep(folder), folder / "report")


def add_job(sweep, overrides, metrics=None, record=(), **files):
    folder = sweep / f"job{len(list(sweep.glob('job*')))}"
    folder.mkdir(parents=True)
    record = {"overrides": {"data": "sample"} | overrides, **dict(record)}
    (folder / "job.json").write_text(json.dumps(record))
    if metrics is not None:
        (folder / "metrics.json").write_text(json.dumps(metrics))
    for name, text in files.items():
        (folder / f"{name}.csv").write_text(text)
    return folder


def dev(pearson, **others):
    return {"dev": {"pearson": pearson, **others}}


def written(sweep):
    return {path.name for path in (sweep / "report").iterdir()}


def lines_of(table):
    return [" ".join(line.split()) for line in table.splitlines()]


def thick_lines(panel):
    lines = [line.get_xydata() for line in panel.lines if line.get_linewidth() == 2]
    return [points[np.isfinite(points[:, 1])].round(6).tolist() for points in lines]


def test_tables_average_over_seeds_and_name_unfinished_jobs(tmp_path):
    add_job(tmp_path, {"seed": "1", "mask_ratio": "[0.15,0.85]"}, dev(0.5, mcc=None))
    add_job(tmp_path, {"seed": "1", "mask_ratio": "0.15"}, dev(0.4, mcc=0.2, gaps_mcc=0.125))
    add_job(tmp_path, {"seed": "2", "mask_ratio": "0.15"}, dev(0.6, mcc=float("nan")))
    add_job(tmp_path, {"seed": "3", "mask_ratio": "0.15"})
    add_job(tmp_path, {"seed": "1", "mask_ratio": "5e-2"})
    header, _, *rest = lines_of(write_report(tmp_path))
    assert header == "Split mask_ratio Seeds Pearson MCC"
    assert rest == [
        "dev 5e-2 0 of 1 - -",
        "dev 0.15 2 of 3 0.500 ± 0.141 0.200 (n=1)",
        "dev [0.15,0.85] 1 0.500 -",
        "",
        "3 of 5 jobs finished. Mean ± standard deviation over seeds.",
        "Unfinished: job3",
        "Unfinished: job4",
    ]
    markdown, latex, table = (
        (tmp_path / f"report/table.{kind}").read_text("utf-8") for kind in ("md", "tex", "csv")
    )
    assert "| 0.500 ± 0.141 |" in markdown and "Unfinished: job3" in markdown
    assert r"0.500 $\pm$ 0.141" in latex and r"mask\_ratio" in latex and "% Unfinished" in latex
    rows = list(csv.reader(table.splitlines()))
    assert rows[0] == ["mask_ratio", "split", "metric", "mean", "std", "seeds"]
    assert ["0.15", "dev", "gaps_mcc", "0.125", "", "1"] in rows
    assert ["[0.15,0.85]", "dev", "pearson", "0.5", "", "1"] in rows


def test_settings_stay_text(tmp_path):
    add_job(tmp_path, {"model": r"a|b_$\x$&"}, dev(0.1))
    add_job(tmp_path, {}, dev(0.2))
    assert "dev default 1 0.200*" in lines_of(write_report(tmp_path))
    assert r"a\|b\_\$\\x\$&" in (tmp_path / "report/table.md").read_text("utf-8")
    assert r"b\_\$\textbackslash{}x\$\&" in (tmp_path / "report/table.tex").read_text("utf-8")


def test_each_plot_is_written_only_while_there_is_data_for_it(tmp_path):
    history, curve = HISTORY + "1,train/loss,2\n", CURVE + "0.5,0.6,0.7,0.4\n"
    job = add_job(tmp_path, {"seed": "1"}, dev(0.1), history=history, curve=curve)
    write_report(tmp_path)
    names = "metrics", "learning_curves", "precision_recall", "threshold"
    plots = {f"{name}.{kind}" for name in names for kind in ("png", "pdf")}
    assert written(tmp_path) == TABLES | plots
    for name in plots:
        content = (tmp_path / "report" / name).read_bytes()
        assert content[1:4] == name[-3:].upper().encode() and b"/Type3" not in content
    for name in "metrics.json", "history.csv", "curve.csv":
        (job / name).unlink()
    assert write_report(tmp_path) == "0 of 1 job finished. No figures to show.\nUnfinished: job0"
    assert written(tmp_path) == TABLES


def test_keys_that_vary_together_share_the_axis_and_others_get_lines(tmp_path):
    for passes, masked in [("20", "3"), ("7", "1"), ("40", "6")]:
        for dropout, gain in [("false", 0), ("true", 0.5)]:
            overrides = {"dropout": dropout, "passes": passes, "masked": masked}
            add_job(tmp_path, overrides, dev(int(passes) / 100 + gain) | {"test": {}})
    figure = plot_metrics(read_sweep(tmp_path))
    [panel], [legend] = figure.axes, figure.legends
    assert [label.get_text() for label in panel.get_xticklabels()] == ["7, 1", "20, 3", "40, 6"]
    assert [text.get_text() for text in legend.get_texts()] == ["false, dev", "true, dev"]
    means = [bars.lines[0].get_xydata() for bars in panel.containers]
    expected = [[[7, 0.07], [20, 0.2], [40, 0.4]], [[7, 0.57], [20, 0.7], [40, 0.9]]]
    np.testing.assert_allclose(means, expected)


def test_learning_curves_average_the_finished_seeds(tmp_path):
    resumed = "10,train/loss,4\n20,train/loss,9\n20,train/loss,2\n30,train/loss,1\n"
    add_job(tmp_path, {"seed": "1"}, {}, history=HISTORY + resumed)
    add_job(tmp_path, {"seed": "2"}, {}, history=HISTORY + "10,train/loss,6\n20,train/loss,4\n")
    add_job(tmp_path, {"seed": "3"}, history=HISTORY + "10,train/loss,50\n20,train/loss,1e")
    [panel] = plot_learning_curves(read_sweep(tmp_path)).axes
    assert thick_lines(panel) == [[[10, 5], [20, 3]]]
    assert [line.get_ydata()[0] for line in panel.lines if line.get_linestyle() == ":"] == [50]


def test_curves_with_different_thresholds_are_averaged_where_they_overlap(tmp_path):
    add_job(tmp_path, {"seed": "1"}, {}, curve=CURVE + "0.1,0.9,0.2,0.1\n0.5,0.5,0.6,0.5\n")
    add_job(tmp_path, {"seed": "2"}, {}, curve=CURVE + "0.3,0.5,0.4,0.5\n0.7,0.1,0.8,0.1\n")
    sweep = read_sweep(tmp_path)
    assert thick_lines(plot_threshold(sweep).axes[0]) == [[[0.3, 0.4], [0.5, 0.4]]]
    assert thick_lines(plot_precision_recall(sweep).axes[0]) == [[[0.4, 0.6], [0.6, 0.4]]]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("job.json", "{}"),
        ("metrics.json", '{"dev": {"pear'),
        ("metrics.json", '{"dev": {"pearson": "high"}}'),
        ("history.csv", HISTORY + "ten,train/loss,1\n"),
        ("curve.csv", "threshold\n0.5\n"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, name, text):
    (add_job(tmp_path, {"seed": "1"}, {}) / name).write_text(text)
    with pytest.raises(InputError, match=f"job0.{name}"):
        write_report(tmp_path)


def test_a_folder_that_is_no_sweep_is_left_alone(tmp_path):
    with pytest.raises(InputError, match="not a sweep"):
        write_report(tmp_path)
    with pytest.raises(InputError, match="no such folder"):
        write_report(tmp_path / "absent")
    assert not list(tmp_path.iterdir())


@pytest.fixture
def report(selfqe, monkeypatch):
    """The command's lines, without the time that plots take."""
    monkeypatch.setattr(reports, "find_spec", lambda name: None)

    def run(*arguments):
        command = selfqe("report", *arguments)
        assert command.status == 0, command.err
        return lines_of(command.out)

    return run


def on(benchmark, pearson, **others):
    return {"test": {"pearson": pearson, **others}, "signature": f"test:{benchmark}@1|seed:1"}


def test_without_matplotlib_the_tables_are_written_and_the_extra_is_named(report, selfqe, tmp_path):
    add_job(tmp_path, {}, dev(0.5))
    assert "extra `research`" in selfqe("report", ".").err
    assert written(tmp_path) == TABLES


def test_the_best_is_marked_within_each_benchmark_in_every_form(report, tmp_path):
    for data, lr, pearson, mae in [("a", 1, 0.1, 0.1), ("a", 2, 0.2, 0.3), ("b", 1, 0.6, 0.5)]:
        add_job(tmp_path, {"data": data, "lr": lr}, on(data, pearson, mae=mae, mcc=0.1))
    assert report(".", "--figures", "pearson,mae")[2:5] == [
        "test a 1 1 0.100 0.100*",
        "test a 2 1 0.200* 0.300",
        "test b 1 1 0.600 0.500",
    ]
    assert "**0.200**" in (tmp_path / "report/table.md").read_text("utf-8")
    assert r"1 & \textbf{0.200} & 0.300 \\" in (tmp_path / "report/table.tex").read_text("utf-8")
    header, _, *rows = report(".", "--figures", "pearson", "--columns", "data")
    assert header == "Split lr Seeds a Pearson b Pearson"
    assert rows[:2] == ["test 1 1 0.100 0.600", "test 2 1 0.200* -"]


def test_several_sweeps_share_a_table_whose_rows_can_be_chosen(report, selfqe, tmp_path):
    for sweep, lr, pearson in [("a", "1e-4", 0.1), ("a", "1e-3", 0.9), ("b", "1e-4", 0.2)]:
        add_job(tmp_path / sweep, {"lr": lr}, dev(pearson) | on("x", 0.5))
    lines = report("a", "b", "--rows", "lr=0.0001", "--split", "dev", "-o", "paper")
    assert lines[0] == "Split Sweep Seeds Pearson"
    assert lines[2:5] == ["dev a 1 0.100", "dev b 1 0.200*", ""]
    assert (tmp_path / "paper/table.tex").exists()
    assert "they have 1e-4, 1e-3" in selfqe("report", "a", "--rows", "lr=5").refusal()
    assert "they have pearson" in selfqe("report", "a", "--figures", "bleu").refusal()
    assert "do not differ in x" in selfqe("report", "a", "--columns", "x").refusal()


def test_a_job_without_a_swept_key_shows_the_value_that_it_ran_with(report, tmp_path):
    for overrides, lr in [({}, 0.0001), ({"a.lr": "1e-4", "seed": "2"}, 0.0001), ({}, 0.5)]:
        add_job(tmp_path, overrides, dev(0.5), {"config": {"a": {"lr": lr}}})
    assert report(".")[2:4] == ["dev 1e-4 2 0.500 ± 0.000", "dev 0.5 1 0.500"]


def test_evaluations_of_a_trained_sweep_keep_its_settings_and_seeds(report, tmp_path):
    for number, (ratio, seed) in enumerate([(0.1, 1), (0.1, 2), (0.3, 1), (0.3, 2)]):
        record = {"inherited": {"mask_ratio": ratio, "seed": seed}}
        add_job(tmp_path, {"model": f"run/{number}", "seed": "7"}, dev(number / 10), record)
    header, _, *rows = report(".")
    assert header == "Split mask_ratio Seeds Pearson"
    assert rows[:2] == ["dev 0.1 2 0.050 ± 0.071", "dev 0.3 2 0.250 ± 0.071*"]


def test_jobs_that_differ_in_code_are_named(report, tmp_path):
    add_job(tmp_path, {"seed": "1"}, dev(0.5), {"code": "aa", "user_code": {"my.Head": "11"}})
    add_job(tmp_path, {"seed": "2"}, dev(0.5), {"code": "aa", "user_code": {"my.Plan": "22"}})
    assert not any("code" in line for line in report("."))
    record = {"code": "bb", "user_code": {"my.Head": "33"}, "earlier_code": ["aa"]}
    add_job(tmp_path, {"seed": "3"}, dev(0.5), record)
    assert report(".")[-3:] == [
        "The jobs differ in the code of selfqe: aa ran job0, job1; bb ran job2",
        "The jobs differ in the code of my.Head: 11 ran job0; 33 ran job2",
        "Resumed under other code: job2",
    ]


def test_floors_and_an_outside_system_stand_beside_a_real_job(
    report, selfqe, masked_lm, tiny_bert, tmp_path
):
    gold = [float(line) for line in (SAMPLE / "test.hter").read_text().split()]
    (tmp_path / "theirs.txt").write_text("".join(f"{1 - x}\n" for x in gold))
    systems = "--system", "Oracle=theirs.txt", "--system", f"Oracle={SAMPLE / 'test.tags'}"
    figures = "--figures", "pearson,mcc,auc", "--split", "test"
    _, _, ours, oracle, length, untrained, *_ = report(
        masked_lm.parent, "--floors", *systems, *figures, "-o", "out"
    )
    assert ours.startswith("test selfqe 1 ") and oracle == "test Oracle - 1.000* 1.000* 1.000*"
    assert length.startswith("test length alone - ") and " - -" not in length
    assert (
        selfqe(
            "evaluate",
            f"model={tiny_bert}",
            "benchmark=sample",
            "logger=csv",
            "hydra.run.dir=stock",
        ).status
        == 0
    )
    stock = report("stock", *figures)[2].split()[2:]
    assert untrained.split() == ["test", "untrained", tiny_bert.name, "-", *stock]
    assert "Oracle,test,mcc,1.0" in (tmp_path / "out/table.csv").read_text()
    assert "--floor-encoder" in selfqe("report", "stock", "--floors").refusal()


def test_a_floor_stands_in_each_column_of_its_benchmark(tmp_path):
    for encoder, benchmark in ("a", "news"), ("b", "news"), ("c", "wiki"):
        metrics = dev(0.5) | {"signature": f"dev:{benchmark}@1"}
        add_job(tmp_path, {"encoder": encoder}, metrics)
    sweep = read_sweep(tmp_path)
    floors = [
        Baseline("length", job.benchmark, dev(pearson))
        for job, pearson in zip(sweep.jobs[1:], (0.1, 0.2), strict=True)
    ]
    last = table_of(sweep, floors, "encoder")[-1]
    assert [cell.text for cell in last] == ["dev", "length", "-", "0.100", "0.100", "0.200"]
