"""The model card: a README that describes a model folder in words."""

from pathlib import Path

from selfqe.files import write_lines
from selfqe.scoring.languages import pair_names
from selfqe.scoring.manifest import Manifest

_KINDS = {
    "masked_lm": "a masked language model: words that it cannot recover are suspect",
    "estimator": "an estimator, which scores a translation in one pass",
    "memory": "a memory: counts of which words a corpus uses for which",
    "alignment": "an alignment scorer, which looks for words that have no counterpart",
    "ensemble": "an ensemble of the models under `members/`",
}

_CARD = """\
---
library_name: selfqe
tags: [translation-quality-estimation]
---

# selfqe model

Says how good a translation is, and which words are wrong, without a reference.
It is {kind}.

```python
import selfqe
result = selfqe.load("FOLDER_OR_HUB_NAME").score(["source"], ["translation"])[0]
```

Scores lie in 0..1, and higher is better. A word is BAD at or below the threshold.

| Fact | Value |
|---|---|
{facts}
{notes}
The model knows only the languages and the domain that it was trained on, and its scores rank
translations; they do not certify them. It can reproduce its training text, so share it only with
those who may read that. `selfqe.json` has the full record."""


def write_description(folder: Path, manifest: Manifest) -> None:
    """Write `selfqe.json`, and the card that goes with it."""
    origin = manifest.origin
    names = "encoder", "data", "pairs", "step", "weights"
    facts: dict[str, object] = {name: origin[name] for name in names if name in origin}
    if pairs := origin.get("languages"):
        facts["languages"] = pair_names(pairs) or "not named in the training files"
    if manifest.estimator:
        facts["heads"] = ", ".join(manifest.estimator.heads)
        facts["features needed"] = ", ".join(manifest.estimator.features) or "none"
    for key, thresholds in manifest.thresholds.items():
        facts[f"thresholds ({key})"] = _listed(thresholds)
    if origin.get("dev"):
        facts["dev figures"] = _listed(origin["dev"])
    rows = "\n".join(f"| {name} | {value} |" for name, value in facts.items())
    paragraphs = filter(None, [origin.get("threshold"), *origin.get("notes", [])])
    notes = "".join(f"\n{note}\n" for note in paragraphs)
    card = _CARD.format(kind=_KINDS[manifest.kind], facts=rows, notes=notes)
    write_lines(folder / "README.md", [card])
    manifest.write(folder)


def _listed(numbers: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.4g}" for name, value in numbers.items() if value is not None)
