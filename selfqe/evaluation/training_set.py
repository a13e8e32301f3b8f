"""What a model trains on: a corpus as tokens, kept apart from the sets that it is judged on."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from selfqe.data.corpus import Corpus, by_reason, join, source_hash
from selfqe.data.custom import Files
from selfqe.data.named import NAMED_SETS, load_named
from selfqe.data.token_cache import Cleaning, TokenCache
from selfqe.encoding.pieces import PairEncoder
from selfqe.encoding.readable import refuse_unreadable
from selfqe.encoding.running_pieces import RunningEncoder
from selfqe.errors import ConfigError
from selfqe.evaluation.splits import Split
from selfqe.labelling.human import good_pairs, with_human_labels
from selfqe.models.encoder import load_pair_encoder

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingSet:
    """Nothing slow is done until it is asked for."""

    corpus: Corpus
    parts: Sequence[Corpus]  # the text that it was made from
    benchmark: Mapping[str, Split]  # those of dev and test that there are
    encoder_name: str
    labelled: bool
    features: Sequence[str] = ()
    filter_leaks: bool = True
    max_tokens: int = 256
    running_text: bool = False

    @classmethod
    def of(cls, name: str, encoder: str, labelled: bool, features: Sequence[str]) -> "TrainingSet":
        """From a named set, with its own dev and test sets, or from a file."""
        if name in NAMED_SETS:
            splits = {split: load_named(name, split) for split in ("train", "dev", "test")}
            parts = [train] if (train := splits.pop("train")) else []
        else:
            splits, parts = {}, Files(path=str(name)).corpora(training=True)
        if not parts:
            raise ConfigError(f"{name} has no training set")
        corpus = join(list(map(with_human_labels if labelled else good_pairs, parts)))
        benchmark = {split: Split(with_human_labels(x)) for split, x in splits.items() if x}
        return cls(corpus, parts, benchmark, str(encoder), labelled, features)

    @cached_property
    def encoder(self) -> PairEncoder:
        encoder = load_pair_encoder(self.encoder_name)
        return RunningEncoder.of(encoder) if self.running_text else encoder

    @cached_property
    def tokens(self) -> TokenCache:
        for split in self.benchmark.values():  # now, and not after hours of training
            split.check_features(self.features)
        for part in self.parts:
            refuse_unreadable(list(islice(part.read(), 1000)), self.encoder)
        guarded = self.benchmark.values() if self.filter_leaks else ()
        cleaning = Cleaning(
            max_tokens=min(self.max_tokens, self.encoder.layout.max_tokens),
            leaks=sorted({source_hash(x.source) for split in guarded for x in split.segments}),
            hold_out="dev" not in self.benchmark,
            labelled=self.labelled,
            features=list(self.features),
        )
        tokens = TokenCache.of(self.corpus, self.encoder, cleaning)
        dropped = by_reason(tokens.dropped)
        log.info("Training on %s pairs. Left out: %s.", f"{len(tokens):,}", dropped or "none")
        return tokens

    @property
    def mean_tokens(self) -> float:
        return self.tokens.mean_pieces + self.encoder.layout.overhead

    @cached_property
    def dev(self) -> Split:
        """The benchmark's dev set or, without one, a part of the corpus that is held out."""
        if "dev" in self.benchmark:
            return self.benchmark["dev"]
        return Split(self.corpus.derive("held out", self.tokens.held_out, documents=()))
