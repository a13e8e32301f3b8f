"""Any Hugging Face translation model: its translations, and how sure it is of given ones."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from typing import Any, NamedTuple

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from selfqe.errors import ConfigError, InputError, ModelError
from selfqe.models.devices import pick_device, pick_dtype, seeded
from selfqe.models.pretrained import load_pretrained
from selfqe.progress import progress

TokenIds = list[int]

log = logging.getLogger(__name__)


class Confidence(NamedTuple):
    """For each token of a translation, and for its end."""

    log_probs: list[float]
    entropies: list[float]  # of the output distribution; empty unless asked for


class Translator:
    """Results come in the order of the input, though batches are made by length.

    T5 needs a `prefix` such as "translate English to German: ". NLLB, M2M100 and mBART need both
    languages, in their own codes.
    """

    def __init__(
        self,
        name_or_folder: str | PathLike[str],
        *,
        prefix: str = "",
        source_language: str | None = None,
        target_language: str | None = None,
        device: str | torch.device | None = None,
        precision: str = "auto",
        batch_tokens: int = 2048,
    ) -> None:
        self.name, self.prefix, self.batch_tokens = str(name_or_folder), prefix, batch_tokens
        self.device = pick_device(device)
        dtype = pick_dtype(precision, self.device)
        self.tokenizer = load_pretrained(AutoTokenizer, name_or_folder, split_special_tokens=True)
        self._set_languages(source_language, target_language)
        self.model = load_pretrained(AutoModelForSeq2SeqLM, name_or_folder, dtype=dtype)
        self.model.to(self.device).eval()
        for module in self.model.modules():
            if hasattr(module, "layerdrop"):  # training mode should mean dropout, and no more
                module.layerdrop = 0.0
        positions = getattr(self.model.config, "max_position_embeddings", None)
        self.max_tokens: int = positions or self.tokenizer.model_max_length
        self._prompt = self._decoder_prompt()

    def translate(self, sources: Sequence[str]) -> list[str]:
        """By the model's own search settings, without sampling. A blank source stays blank."""
        translations = self.generate(self.encode_sources(sources))
        pairs = zip(sources, translations, strict=True)
        return [translation if source.strip() else "" for source, translation in pairs]

    def encode_sources(self, sources: Sequence[str]) -> list[TokenIds]:
        rows = [self.tokenizer(self.prefix + source).input_ids for source in sources]
        return self._within(self.max_tokens, rows, "source")

    def encode_translations(self, translations: Sequence[str]) -> list[TokenIds]:
        """The tokens that the model would have had to choose, which a language code is not."""
        rows = [
            self.tokenizer(text_target=text, add_special_tokens=False).input_ids
            for text in translations
        ]
        ended = [[*row, self.tokenizer.eos_token_id] for row in rows]
        return self._within(self.max_tokens - len(self._prompt) + 1, ended, "translation")

    @torch.inference_mode()
    def generate(self, sources: Sequence[TokenIds]) -> list[str]:
        texts, unfinished = [""] * len(sources), 0
        for batch in self._batches(list(map(len, sources)), "Translating"):
            limits = [self._output_limit(sources[index]) for index in batch]
            output = self.model.generate(
                **self._encoder_inputs([sources[index] for index in batch]),
                decoder_input_ids=self._padded([self._prompt] * len(batch)),
                decoder_start_token_id=self._prompt[0],
                max_length=len(self._prompt) + max(limits),
                max_new_tokens=None,
                forced_eos_token_id=None,  # it would hide that a translation was cut off
                do_sample=False,
                num_return_sequences=1,
            )  # [rows, prompt + tokens]
            rows = output[:, len(self._prompt) :].tolist()
            for index, row, limit in zip(batch, rows, limits, strict=True):
                unfinished += self.tokenizer.eos_token_id not in row[:limit]
                texts[index] = self.tokenizer.decode(row[:limit], skip_special_tokens=True).strip()
        if unfinished and not self.model.training:
            log.warning(
                f"{self.name} did not end {unfinished:,} of {len(texts):,} translations: they were "
                f"cut off at three times the source's length, or at the model's limit"
            )
        return texts

    @torch.inference_mode()
    def force(
        self,
        sources: Sequence[TokenIds],
        translations: Sequence[TokenIds],
        *,
        entropies: bool = False,
    ) -> list[Confidence]:
        """What the model thinks of each token of given translations."""
        lengths = [max(map(len, pair)) for pair in zip(sources, translations, strict=True)]
        results = {}
        for batch in self._batches(lengths, "Reading translations"):
            logits = self.model(
                **self._encoder_inputs([sources[index] for index in batch]),
                decoder_input_ids=self._padded(
                    [self._prompt + translations[index][:-1] for index in batch]
                ),
                use_cache=False,
            ).logits[:, len(self._prompt) - 1 :]  # [rows, tokens, vocabulary]
            # A row at a time: the whole batch's distributions in fp32 can take gigabytes.
            for index, row in zip(batch, logits, strict=True):
                results[index] = _confidence(row, translations[index], entropies)
        return [results[index] for index in range(len(lengths))]

    @contextmanager
    def dropout(self, seed: int) -> Iterator[None]:
        """Turn dropout on, seeded, and leave the caller's random numbers as they were."""
        if not any(map(_drops_out, self.model.modules())):
            raise ModelError(f"{self.name} has no dropout, so its passes would all be the same")
        with seeded(self.device, seed):
            self.model.train()
            try:
                yield
            finally:
                self.model.eval()

    def _set_languages(self, source: str | None, target: str | None) -> None:
        if not hasattr(self.tokenizer, "src_lang"):
            # Not an error: `selfqe score` also needs the codes for a TMX, or for WMT's files.
            if (source or target) and not self.prefix:
                log.warning("%s takes no language codes; it may need a prefix.", self.name)
            return
        if not source or not target:  # it would silently assume English
            raise ConfigError(f"{self.name} needs a source language and a target language")
        known = getattr(self.tokenizer, "lang_code_to_id", None) or self.tokenizer.get_added_vocab()
        for code in (source, target):
            if code not in known:
                raise ConfigError(f"{self.name} has no language code {code!r}; see its model card")
        self.tokenizer.src_lang, self.tokenizer.tgt_lang = source, target

    def _decoder_prompt(self) -> TokenIds:
        """What the decoder reads before it chooses. An empty translation shows the convention."""
        empty = self.tokenizer(text_target="").input_ids
        eos = self.tokenizer.eos_token_id
        end = empty.index(eos) if eos in empty else len(empty)
        # The first mBART writes the language code after the end, and starts its decoder with it.
        start = empty[end + 1 :] or [self.model.generation_config.decoder_start_token_id]
        return start + empty[:end]

    def _output_limit(self, source: TokenIds) -> int:
        """Far past any real translation: a model that gets there is repeating itself."""
        return min(3 * len(source) + 16, self.max_tokens - len(self._prompt))

    def _within(self, limit: int, rows: list[TokenIds], side: str) -> list[TokenIds]:
        for row in rows:
            if len(row) > limit:
                # Its number would be that within a shard, so the user gets its words instead.
                start = self.tokenizer.decode(row[:20], skip_special_tokens=True)
                raise InputError(
                    f"the {side} {start!r}... has {len(row):,} tokens, and {self.name} takes "
                    f"{limit:,}; split it into sentences"
                )
        return rows

    def _batches(self, lengths: list[int], doing: str) -> Iterator[list[int]]:
        """Indices, longest first, in batches of at most `batch_tokens` with their padding."""
        order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
        with progress(None, doing, total=len(order)) as bar:
            start = 0
            while start < len(order):
                size = max(1, self.batch_tokens // lengths[order[start]])
                batch = order[start : start + size]
                yield batch
                bar.update(len(batch))
                start += size

    def _encoder_inputs(self, sources: list[TokenIds]) -> dict[str, Any]:
        mask = self._padded([[1] * len(source) for source in sources], 0)
        return {"input_ids": self._padded(sources), "attention_mask": mask}

    def _padded(self, rows: list[TokenIds], value: int | None = None) -> torch.Tensor:
        value = self.tokenizer.pad_token_id if value is None else value
        return pad_sequence(list(map(torch.tensor, rows)), True, value).to(self.device)


def _confidence(logits: torch.Tensor, tokens: TokenIds, entropies: bool) -> Confidence:
    log_probs = logits[: len(tokens)].float().log_softmax(-1)  # [tokens, vocabulary]
    chosen = log_probs[range(len(tokens)), tokens].tolist()
    if not entropies:
        return Confidence(chosen, [])
    return Confidence(chosen, torch.special.entr(log_probs.exp()).sum(-1).tolist())


def _drops_out(module: torch.nn.Module) -> bool:
    """Some models have dropout layers, and others only a rate that they pass to a function."""
    rate = module.p if isinstance(module, torch.nn.Dropout) else getattr(module, "dropout", None)
    return isinstance(rate, float) and rate > 0
