"""A sentence model in ONNX form, on one CPU core. Safe to share between threads.

A text is always run alone. A quantised model scales its numbers to the whole batch, so a result
would otherwise depend on the mails beside it; and on one core a batch is hardly faster.
"""

import hashlib
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from knowledge import hub
from knowledge.errors import InputError

Vectors = NDArray[np.float32]

MAX_TOKENS = 128  # what the usual sentence models were trained on
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TOKENIZER = ("tokenizer.json",)
_UNRELATED = (
    "Where is my parcel?",
    "Whales are mammals that live in the sea.",
    "Stir the sauce until it thickens.",
    "The election was held in spring.",
)
_TRANSLATED = ("Wale sind Säugetiere, die im Meer leben.", "鲸是生活在海里的哺乳动物。")


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / (np.sqrt(np.vecdot(vectors, vectors))[..., None] + 1e-9)
    return scaled


def model_files(model: str | Path) -> tuple[Path, Path]:
    """The weights and the tokenizer of a folder, or of a hub repository, downloaded if missing."""

    def locate(names: Sequence[str]) -> Path:
        if isinstance(model, str):
            return hub.cached(model, names) or hub.download(model, names)
        if found := next((model / name for name in names if (model / name).is_file()), None):
            return found
        raise InputError(f"{model} has no {' or '.join(names)}")

    return locate(_WEIGHTS), locate(_TOKENIZER)


class SentenceModel:
    def __init__(self, model: str | Path) -> None:
        weights, tokenizer = model_files(model)
        # Its official builds report to Microsoft unless this is set before the import.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._tokenizer = Tokenizer.from_file(tokenizer).compile()
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            self._inputs = [given.name for given in self._session.get_inputs()]
            self._opening, self._closing = self._tokenizer.encode("", padding=None).ids
            _, _ = self.read(self.tokens("a"))[0].shape  # a vector for each token
            status = weights.stat()
        except Exception as error:  # onnxruntime's errors have no other common base
            raise InputError(f"{model} is damaged, or is not a sentence model") from error
        identity = f"{weights.resolve()} {status.st_size} {status.st_mtime_ns}"
        self.fingerprint = hashlib.sha256(identity.encode()).hexdigest()[:16]

    def tokens(self, text: str) -> list[int]:
        text = text[: 20 * MAX_TOKENS].encode(errors="replace").decode()
        encoding = self._tokenizer.encode(
            text, add_special_tokens=False, padding=None, truncation=None
        )
        return encoding.ids[: MAX_TOKENS - 2]

    def read(self, tokens: Sequence[int]) -> tuple[Vectors, Vectors]:
        """A vector for each token, and one of length 1 for the whole."""
        ids = np.array([[self._opening, *tokens, self._closing]])
        known = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        states = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        return states[1:-1], unit(states.sum(0))

    def embed(self, text: str) -> Vectors:
        return self.read(self.tokens(text))[1]

    @cached_property
    def floor(self) -> float:
        """The cosine of unrelated texts: about 0 for some models, 0.7 for others."""
        vectors = np.array([self.embed(text) for text in _UNRELATED])
        return max(0.0, float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean()))

    @cached_property
    def is_multilingual(self) -> bool:
        """Found by trying, so that no setting can be wrong about it."""
        english = self.embed(_UNRELATED[1])
        return all(self.embed(text) @ english > 0.6 + 0.4 * self.floor for text in _TRANSLATED)
