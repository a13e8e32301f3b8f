"""Tiny random models, and what else several test files share."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import selfqe

SAMPLE = Path(selfqe.__file__).parent / "data" / "sample"


class Command(NamedTuple):
    status: int
    out: str
    err: str

    def json_lines(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.split("\n")[:-1]]

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def refusal(self):
        """The one line with which the command failed."""
        assert self.status not in (0, None) and not self.out, self.out
        assert "Traceback" not in self.err
        return self.err.splitlines()[-1]


_ROBERTA = {"type_vocab_size": 1, "pad_token_id": 1}
# What each architecture needs besides the common sizes. The settings follow the published models.
_OPTIONS = {
    "xlm-roberta": _ROBERTA,
    "roberta": _ROBERTA,
    "camembert": _ROBERTA,
    "mpnet": {"pad_token_id": 1},
    "distilbert": {"hidden_dim": 32},
    "electra": {"embedding_size": 8},
    "albert": {"embedding_size": 8},
    "convbert": {"embedding_size": 16},
    "rembert": {"input_embedding_size": 8, "output_embedding_size": 24},
    "deberta-v2": {
        "relative_attention": True,
        "position_biased_input": False,
        "pos_att_type": ["p2c", "c2p"],
        "position_buckets": 16,
        "share_att_key": True,
    },
    "modernbert": {
        "local_attention": 8,
        **{"pad_token_id": 1, "bos_token_id": 0, "cls_token_id": 0},
        **{"eos_token_id": 2, "sep_token_id": 2},
    },
}


def save_tiny_model(folder, family, positions=96, head=True, **options):
    """A two-layer masked LM, or bare encoder, that knows the sample's commonest words."""
    import torch
    import transformers

    tokenizer = _tiny_tokenizer(family)
    sizes = {} if family == "distilbert" else {"intermediate_size": 32}
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=positions,
        initializer_range=0.2,  # large, so that context makes a difference that tests can see
        **sizes | _OPTIONS.get(family, {}) | options,
    )
    torch.manual_seed(0)
    transformers.utils.logging.disable_progress_bar()
    auto_class = transformers.AutoModelForMaskedLM if head else transformers.AutoModel
    auto_class.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def save_untrained_adapter(folder, base, seed=0, **sizes):
    """An estimator like the ready-made one, with random numbers for its adapter and heads."""
    import torch

    from selfqe.models.estimator import Estimator
    from selfqe.models.heads import TAG_HEADS, HeadsConfig
    from selfqe.scoring.card import write_description
    from selfqe.scoring.manifest import Manifest

    torch.manual_seed(seed)
    heads = HeadsConfig(["sentence", *TAG_HEADS], "score", **sizes)
    model = Estimator.on_encoder(base, heads)
    model.add_adapter()
    for name, weight in model.named_parameters():
        if "lora_B" in name or "sentence.output" in name:
            torch.nn.init.normal_(weight, std=0.02)
    model.heads.start_at(dict.fromkeys(TAG_HEADS, 0.5))
    model.heads.labels.fit(torch.tensor([[0.4], [0.6]]))
    model.save(folder)
    thresholds = {"one pass": dict.fromkeys([*TAG_HEADS, "segment"], 0.5)}
    write_description(folder, Manifest("estimator", estimator=heads, thresholds=thresholds))
    return folder


def _tiny_tokenizer(family):
    """Byte-level BPE, SentencePiece or WordPiece, as the family has."""
    import transformers

    text = "".join(path.read_text("utf-8") for path in sorted(SAMPLE.glob("train.*")))
    words = [word for word, _ in Counter(re.findall(r"\w\w+", text)).most_common(600)]
    letters = sorted(set(text + "\"'<>[]/保存文件") - set(" \n"))
    if family in ("roberta", "modernbert"):
        untrained = transformers.RobertaTokenizer()
        return untrained.train_new_from_iterator(text.splitlines(), 1200, show_progress=False)
    if family in ("xlm-roberta", "camembert", "deberta-v2", "mpnet"):
        pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", *(f"▁{word}" for word in words), *letters]
        return transformers.XLMRobertaTokenizer([(piece, -1.0) for piece in (*pieces, "<mask>")])
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    pieces = [*special, *words, *letters, *(f"##{letter}" for letter in letters)]
    vocabulary = {piece: index for index, piece in enumerate(pieces)}
    return transformers.BertTokenizer(vocabulary, do_lower_case=False)
