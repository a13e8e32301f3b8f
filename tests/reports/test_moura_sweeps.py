import pytest
from support import SAMPLE

from selfqe.jobs.entry import compose_job


def test_a_sweep_of_the_paper_ends_with_its_table(selfqe, quick, tmp_path, monkeypatch):
    monkeypatch.setattr("selfqe.reports.sweep.find_spec", lambda name: None)  # plots take time
    files = {"source": "src", "target": "mt", "scores": "hter"}
    data = [f"data.{key}={SAMPLE}/dev.{ending}" for key, ending in files.items()]
    narrowed = "experiment=openkiwi_base", "data=sample", "data.filter_leaks=false"
    command = selfqe("train", "sweep=moura_da", *narrowed, *data, *quick)
    assert command.status == 0, command.err
    assert "Split    Seeds    Pearson\n" in command.out
    assert "Pearson" in (tmp_path / "outputs/moura_da/report/table.tex").read_text()


@pytest.mark.parametrize(
    ("system", "metric"), [("kiwi_doc", "mcc"), ("kiwi_doc_iob", "tagging_f1")]
)
def test_each_document_system_is_selected_for_its_annotations(system, metric, tmp_path):
    job = compose_job("train", ["sweep=moura_annotations", f"experiment={system}"], tmp_path)
    assert job.config["selection"]["metrics"] == [metric]
