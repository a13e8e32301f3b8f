import shutil

import pytest


@pytest.fixture(scope="session")
def document_model(masked_lm, tmp_path_factory):
    """The tiny masked LM, as if fitted to documents whose MQM is just what its spans add up to."""
    from selfqe.scoring.linear_score import LinearScore
    from selfqe.scoring.manifest import Manifest

    folder = shutil.copytree(masked_lm, tmp_path_factory.mktemp("documents") / "model")
    manifest = Manifest.read(folder)
    manifest.linear = LinearScore(["direct"], [1.0], 0.0)
    manifest.write(folder)
    return folder
