import json
from pathlib import Path

from support import SAMPLE

from selfqe.data.lines import read_pairs


def test_adapt_and_train_take_the_decisions_file(selfqe, tiny_bert, quick):
    with Path("d.jsonl").open("w") as file:
        for each in list(read_pairs(SAMPLE / "train.src", SAMPLE / "train.pe"))[:150]:
            good = each.translation
            found, decision = (good, "accepted") if each.id % 2 else (f"so {good}", "corrected")
            texts = {"source": each.source, "translation": found, "post_edit": good}
            record = {"id": each.id, "identity": {}, "decision": decision}
            print(json.dumps(record | texts), file=file)
    adapted = selfqe("adapt", "-i", "d.jsonl", "-o", "out", "--encoder", tiny_bert)
    assert adapted.status == 0 and "Read 150 pairs" in adapted.err
    data = "data=custom", "data.path=d.jsonl", "method=estimator"
    assert selfqe("train", *quick, *data, "hydra.run.dir=run").status == 0
    assert "hter" in selfqe("score", "run/model", "-i", "d.jsonl").json_lines()[0]
