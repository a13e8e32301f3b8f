"""The members of a blend that are built on one base encoder hold its unchanged parts once."""

from collections import defaultdict
from pathlib import Path

from selfqe.encoding.pieces import PairEncoder
from selfqe.models.encoder import PackedModel, load_pair_encoder
from selfqe.models.pretrained import Name, with_bases


class SharedBases:
    def __init__(self) -> None:
        self._encoders: dict[Path, PairEncoder] = {}
        self._models: dict[Path, list[PackedModel]] = defaultdict(list)

    def pair_encoder(self, name: Name) -> PairEncoder:
        if (base := _base_of(name)) not in self._encoders:
            self._encoders[base] = load_pair_encoder(name)
        return self._encoders[base]

    def add(self, model: PackedModel) -> None:
        """The model must be on its device and in its precision, since moving it would copy."""
        base = _base_of(model.name)
        model.read_embeddings_from(base)
        others = self._models[base]
        for other in others:
            model.share_weights_with(other)
        others.append(model)


def _base_of(name: Name) -> Path:
    return with_bases(name)[0].resolve()
