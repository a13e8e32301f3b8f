"""The built wheel works away from the checkout."""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from support import SAMPLE
from training.harness import jobs_of

from selfqe.files import write_lines

CHECKOUT = Path(__file__).parents[2]
pytestmark = pytest.mark.slow


def python(folder, site, *command, **variables):
    done = subprocess.run(
        [sys.executable, *map(str, command)],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(site), **variables},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder into which the wheel is installed."""
    folder = tmp_path_factory.mktemp("wheel")
    site = folder / "site"
    run = partial(python, folder, site)
    run("-m", "build", "--wheel", "--no-isolation", "--outdir", "dist", CHECKOUT)
    [wheel] = (folder / "dist").iterdir()
    run("-m", "pip", "--isolated", "install", "--no-deps", "--no-index", "--target", site, wheel)
    assert Path(run("-c", "import selfqe; print(selfqe.__file__)")).is_relative_to(site)
    return site


def test_an_installed_wheel_trains_and_scores(site, quick, tmp_path):
    assert not (site / "evaluate.py").exists()  # it would shadow Hugging Face's package
    selfqe = partial(python, tmp_path, site, site / "bin" / "selfqe")
    selfqe("train", "sweep=seeds", "seed=1", "data=sample", "scoring=fast", *quick)
    [job] = jobs_of(tmp_path / "outputs" / "seeds")
    lines = selfqe("score", job, "-s", SAMPLE / "dev.src", "-t", SAMPLE / "dev.mt")
    assert [json.loads(line)["id"] for line in lines.splitlines()] == list(range(1, 61))


@pytest.mark.weights
def test_an_installed_wheel_scores_with_no_other_step_and_then_offline(site, tmp_path):
    write_lines(tmp_path / "a.en", ["Save the file before you close the window."] * 2)
    good = "Speichern Sie die Datei, bevor Sie das Fenster schließen."
    write_lines(tmp_path / "a.de", [good, "Der Zug nach Hamburg hat heute Verspätung."])
    command = site / "bin" / "selfqe", "score", "-s", "a.en", "-t", "a.de"
    lines = python(tmp_path, site, *command)
    right, wrong = map(json.loads, lines.splitlines())
    assert right["score"] > wrong["score"]
    assert "BAD" in [word["tag"] for word in wrong["words"]]
    assert python(tmp_path, site, *command, HF_HUB_OFFLINE="1") == lines
