"""From good translations to a blend that knows them, without any labels."""

import json
import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from selfqe.data.corpus import Corpus, join
from selfqe.errors import ConfigError
from selfqe.evaluation.holding_out import FEWEST_PAIRS, HELD_OUT, hold_out, read_good
from selfqe.evaluation.self_tuning import tune_blend
from selfqe.files import fingerprint, read_json, recover, write_json, write_lines
from selfqe.jobs.entry import compose_job
from selfqe.jobs.job import Job
from selfqe.jobs.overrides import key_of, quoted
from selfqe.jobs.running import only_process_in, run_job
from selfqe.labelling.human import good_pairs
from selfqe.labelling.trial import make_trial
from selfqe.models.folders import weights_fingerprint
from selfqe.models.pretrained import LABSE, Base, Name, locate, ready_made_folder, with_bases
from selfqe.progress import progress
from selfqe.scoring.alignment import DEFAULT_ENCODER
from selfqe.scoring.languages import summarise_languages
from selfqe.scoring.loading import load
from selfqe.scoring.manifest import Manifest, manifests_in
from selfqe.scoring.memory import WHAT_COUNTS_REVEAL
from selfqe.scoring.untrained import write_alignment, write_memory
from selfqe.segments import Segment

log = logging.getLogger(__name__)

_FITTING_TIME = 180  # seconds that `time` keeps back for all but the training, on two CPU cores
_RECORD, _WORK = "adapt.json", "unfinished"


@dataclass(frozen=True)
class Adaptation:
    folder: Path
    corpora: Sequence[Corpus]
    guarded: Sequence[Corpus] = ()  # dev and test sets, whose sources are left out
    time: float | None = None  # seconds. Without it, no encoder is trained.
    overrides: Sequence[str] = ()  # of the training job
    members: Sequence[str] = ()  # further models, trained already
    ready_made: bool = True  # whether that model is a member too
    encoder: str = DEFAULT_ENCODER  # that aligns
    seed: int = 0
    device: str | None = None

    @property
    def model(self) -> Path:
        return self.folder / "model"

    @property
    def _work(self) -> Path:
        """It holds sentences of the corpus, so it goes when the model is done."""
        return self.folder / _WORK

    def run(self) -> Path:
        """Returns the model's folder. The same call again goes on after a stop."""
        record = self._record()
        for manifest in manifests_in([locate(name) for name in self.members]):
            if manifest.estimator and manifest.estimator.features:
                raise ConfigError("a member cannot need glass-box features: a corpus has none")
        if self.time:
            self._training([self._work / "corpus.jsonl"], [False])  # a slip shows now
        self._check_folder(record)
        with only_process_in(self.folder):
            recover(self.model)
            if self.model.exists():
                log.info("%s is finished already.", self.folder)
            else:
                good = read_good(join(list(map(good_pairs, self.corpora))), self.guarded)
                held_out, rest = hold_out(good, self._held_out_count)
                write_json(self.folder / _RECORD, record)
                self._build(good, held_out, rest)
            shutil.rmtree(self._work, ignore_errors=True)
        return self.model

    def _record(self) -> dict[str, Any]:
        return {
            "corpus": fingerprint([each.fingerprint for each in self.corpora]),
            "benchmark": fingerprint([each.fingerprint for each in self.guarded]),
            "time": self.time,
            "overrides": sorted(self.overrides),
            "members": [weights_fingerprint([locate(name)]) for name in self.members],
            "ready_made": self.ready_made,  # not its weights, which change with each release
            "encoder": list(Base.of(self.encoder)),
            "seed": self.seed,
        }

    def _check_folder(self, record: dict[str, Any]) -> None:
        if (self.folder / _RECORD).exists():
            before = read_json(self.folder / _RECORD)
            if changed := [name for name in before if before[name] != record.get(name)]:
                raise ConfigError(
                    f"{self.folder} was made with other settings ({', '.join(changed)}), and a "
                    "model is never overwritten; name a new folder"
                )
        elif self.model.exists() or self._work.exists():
            raise ConfigError(f"{self.folder} holds other work; name a new folder")

    def _build(self, good: list[Segment], held_out: list[Segment], rest: list[Segment]) -> None:
        origin = {
            "data": " + ".join(each.name for each in self.corpora),
            "pairs": len(good),
            "languages": summarise_languages(good),
        }
        given = self._given_members()
        memory, alignment = self._work / "memory", self._work / "alignment"
        write_memory(memory, progress(rest, "Splitting into words"), origin)
        write_alignment(alignment, self.encoder, {})
        trained = [self._train(rest)] if self.time else []
        members = [memory, alignment, *trained, *given]
        model = load(members, device=self.device, seed=self.seed)
        log.info("Fitting the blend to the held-out pairs, and to spoilt copies of them.")
        ready_made = ready_made_folder().resolve()
        rehearsed = members.index(ready_made) if ready_made in members else None
        tune_blend(model, make_trial(held_out, rest, self.seed), rehearsed)
        if len(rest) < 0.98 * len(good):  # a small corpus cannot spare them
            write_memory(memory, good, origin)
        del origin["languages"]  # a blend knows those of its members
        model.manifest.origin |= origin | {"seed": self.seed, "notes": [WHAT_COUNTS_REVEAL]}
        model.save(self.model)

    def _given_members(self) -> list[Path]:
        """Saving the blend copies them, so it outlasts an upgrade of the ready-made model."""
        names: list[Name] = [*self.members, *[ready_made_folder()] * self.ready_made]
        # This also fetches any base encoder now, and not after the training.
        return list(dict.fromkeys(with_bases(name)[-1].resolve() for name in names))

    @property
    def _kept_back(self) -> float:
        return min(_FITTING_TIME, (self.time or 0) / 3)

    @property
    def _held_out_count(self) -> int:
        """A masked LM scores slowly, so a short time means a smaller trial."""
        share = self._kept_back / _FITTING_TIME if self.time else 1
        return max(round(share * HELD_OUT), FEWEST_PAIRS)

    def _train(self, rest: list[Segment]) -> Path:
        flags = sorted({each.pretokenized for each in rest})
        paths = [self._work / f"corpus-{number}.jsonl" for number in range(len(flags))]
        for path, flag in zip(paths, flags, strict=True):
            write_lines(path, (_json_line(each) for each in rest if each.pretokenized == flag))
        job = run_job(self._training(paths, flags))
        network = [job.config[key] for key in ("encoder", "encoder_layers", "adapter")]
        if network == [LABSE, None, None]:  # no other was measured in int8
            replace(Manifest.read(job.model), int8=True).write(job.model)
        return job.model

    def _training(self, paths: Sequence[Path], pretokenized: Sequence[bool]) -> Job:
        fixed = [
            "experiment=best",
            "data=custom",
            f"data.path=[{','.join(map(quoted, paths))}]",
            f"data.pretokenized={json.dumps(pretokenized)}",
            f"time_budget={(self.time or 0) - self._kept_back:.0f}s",
            f"seed={self.seed}",
            "logger=csv",
            *["trainer.accelerator=cpu"] * (self.device == "cpu"),
        ]
        by_key = {key_of(each): each for each in (*fixed, *self.overrides)}
        return compose_job("train", list(by_key.values()), self._work / "masked_lm")


def _json_line(segment: Segment) -> str:
    fields = {"source": segment.source, "translation": segment.translation}
    return json.dumps(fields | ({"language": segment.language} if segment.language else {}))
