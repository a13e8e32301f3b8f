import os
from pathlib import Path

import pytest
from support import Command, save_tiny_model, save_untrained_adapter

from selfqe.cli.main import main

# Tests run side by side, and tiny models gain nothing from threads.
os.environ["OMP_NUM_THREADS"] = "1"


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["SELFQE_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["WANDB_DATA_DIR"] = str(tmp_path_factory.mktemp("wandb"))
    # So that no test downloads the real model's encoder by accident.
    os.environ["SELFQE_READY_MADE"] = str(_stand_in(tmp_path_factory))


def _stand_in(tmp_path_factory):
    return tmp_path_factory.getbasetemp() / "made-by-the-fixture-ready_made"


@pytest.fixture(autouse=True)
def real_weights_where_marked(request, monkeypatch):
    if request.node.get_closest_marker("weights"):
        monkeypatch.delenv("SELFQE_READY_MADE")


@pytest.fixture(scope="session")
def ready_made(tiny_bert, tmp_path_factory):
    """The folder of a tiny model that stands for the ready-made one, in subprocesses too."""
    return save_untrained_adapter(_stand_in(tmp_path_factory), tiny_bert, hidden_size=8)


@pytest.fixture(scope="session")
def data_dir():
    if not os.environ.get("SELFQE_DATA_DIR"):
        pytest.skip("SELFQE_DATA_DIR is not set")
    return Path(os.environ["SELFQE_DATA_DIR"])


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("bert"), "bert")


@pytest.fixture(scope="session")
def tiny_xlmr(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("xlmr"), "xlm-roberta")


@pytest.fixture(scope="session")
def quick(tiny_bert):
    """Overrides that make any training job take a moment."""
    return [f"encoder={tiny_bert}", "batch_size=8", "trainer.max_steps=4", "logger=csv"]


@pytest.fixture(scope="session")
def masked_lm(quick, tmp_path_factory):
    """The folder of a tiny trained masked LM. Copy it before changing it."""
    job = tmp_path_factory.mktemp("masked_lm")
    main(["train", *quick, f"hydra.run.dir={job}"])
    return job / "model"


@pytest.fixture(scope="session")
def estimator(quick, tmp_path_factory):
    """The folder of a tiny estimator with sentence, word and gap heads."""
    job = tmp_path_factory.mktemp("estimator")
    main(["train", "experiment=synthetic_mlm", *quick, f"hydra.run.dir={job}"])
    return job / "model"


@pytest.fixture
def selfqe(capsys, tmp_path, monkeypatch):
    """Runs a command in this process, in `tmp_path`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        status = 0
        try:
            main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        return Command(status, *capsys.readouterr())

    return run
