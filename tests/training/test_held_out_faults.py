import pytest
from support import SAMPLE

from selfqe.data.corpus import source_hash
from selfqe.jobs.entry import compose_job
from selfqe.jobs.inputs import Inputs


@pytest.mark.parametrize("in_a_mix", [False, True])
def test_no_variant_of_a_held_out_source_is_trained_on(in_a_mix, quick, tmp_path):
    """Each pair stands twice in the file. A generated row keeps the id of its pair."""
    sides = ((SAMPLE / f"train.{x}").read_text("utf-8").splitlines()[:100] for x in ("src", "pe"))
    rows = list(map("\t".join, zip(*sides, strict=True)))
    path = tmp_path / "pairs.tsv"
    path.write_text("\n".join(["source\ttranslation", *rows, *rows]), "utf-8")
    alone = ["labels.source=faults", f"data.path={path}"]
    mixed = [f"+mix.own={{data: '{path}', source: faults, weight: 2}}"]
    overrides = ["method=estimator", "data=custom", *quick, *(mixed if in_a_mix else alone)]
    data = Inputs(compose_job("train", overrides, tmp_path).settings).set

    origin = {each.id: each.source for each in data.parts[0].read()}
    seen = {source_hash(each.source) for each in data.dev.segments}
    trained = [each for each in data.corpus.read() if source_hash(each.source) not in seen]
    assert len(data.dev.segments) >= 5 and len(data.tokens) > 150
    assert {origin[x.id] for x in trained}.isdisjoint(origin[x.id] for x in data.dev.segments)


def test_a_mix_generates_faults_only_from_its_share(quick, tmp_path):
    sides = ((SAMPLE / f"train.{x}").read_text("utf-8").splitlines() for x in ("src", "pe"))
    rows = map("\t".join, zip(*sides, strict=True))
    path = tmp_path / "pairs.tsv"
    path.write_text("\n".join(["source\ttranslation", *rows]), "utf-8")
    mix = [f"+mix.own={{data: '{path}', source: faults}}", "data.share=[0,0.5]"]
    overrides = ["method=estimator", "data=custom", *quick, *mix]
    data = Inputs(compose_job("train", overrides, tmp_path).settings).set
    allowed = {each.id for each in data.parts[0].share(0, 0.5).read()}
    trained = {each.id for each in data.corpus.read()}
    assert len(trained) > 100 and trained <= allowed
