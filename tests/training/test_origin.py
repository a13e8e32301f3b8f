import json

from selfqe.jobs.entry import compose_job
from selfqe.jobs.inputs import Inputs
from selfqe.jobs.origin import job_origin


def test_a_model_names_no_folder_of_the_user_even_one_that_is_not_there_yet(quick, tmp_path):
    later = tmp_path / "secret project" / "logs"
    job = compose_job("train", [*quick, f"+trainer.default_root_dir='{later}'"], tmp_path)
    origin = job_origin(job)
    assert origin["config"]["trainer"]["default_root_dir"] == "logs"
    assert "secret" not in json.dumps(origin)


def test_a_setting_may_be_longer_than_any_file_name(quick, tmp_path):
    prompt = "Translate this with care. " * 20
    job = compose_job("train", [*quick, f"translator.prefix='{prompt}'"], tmp_path)
    assert job_origin(job)["config"]["translator"]["prefix"] == prompt


def test_a_part_of_a_mix_that_is_switched_off_counts_for_nothing(quick, tmp_path):
    mix = [
        "+mix.used={data: sample, source: faults, backward: 0}",
        "+mix.turned={data: sample, source: faults, weight: 0}",
        f"+mix.taught={{data: sample, source: teacher, teacher: '{tmp_path}/gone', weight: 0}}",
    ]
    job = compose_job("train", [*quick, "method=estimator", "data=custom", *mix], tmp_path)
    assert [(x["source"], x["target"]) for x in Inputs(job.settings).languages] == [("en", "de")]
