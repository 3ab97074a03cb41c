"""A local ONNX sentence model, and the cache of what it has embedded."""

import hashlib
import json
import os
import re
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from skillgen_runtime.common.cache import cache_folder

Vectors = NDArray[np.float32]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_REVISIONS = {DEFAULT_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9"}  # new weights would change every score
LEXICAL = "lexical"
_QUANTIZED, _FULL = "model_quantized.onnx", "model.onnx"
_WEIGHTS = (f"onnx/{_QUANTIZED}", f"onnx/{_FULL}", _QUANTIZED, _FULL, "model_optimized.onnx")
_POOLING = "1_Pooling/config.json"
_MAX_TOKENS = 128
_MIN_TEXTS_FOR_PROGRESS = 1000


def chosen_model(given: str | os.PathLike[str] | None, usual: str | None = None) -> str:
    return str(given or os.environ.get("SKILLGEN_EMBEDDER") or usual or DEFAULT_MODEL)


def _folder(model: str, *, download: bool) -> Path:
    """A folder as it is; else the hub's copy of a model, fetched only when it is not on disk."""
    if Path(model).is_dir():
        return Path(model)
    if not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", model):
        raise FileNotFoundError("there is no such folder")
    from huggingface_hub import HfApi, hf_hub_download, try_to_load_from_cache

    revision = _REVISIONS.get(model)
    cached = [try_to_load_from_cache(model, name, revision=revision) for name in ("tokenizer.json", *_WEIGHTS)]
    if isinstance(cached[0], str) and any(isinstance(found, str) for found in cached[1:]):
        return Path(cached[0]).parent
    if not download:
        raise FileNotFoundError("it has not been downloaded")
    offered = {file.rfilename for file in HfApi().model_info(model, revision=revision, timeout=10).siblings or ()}
    weights = [name for name in _WEIGHTS if name in offered][:1]
    if not weights:
        raise FileNotFoundError("it has no ONNX weights")
    for name in (*weights, *offered & {_POOLING}):
        hf_hub_download(model, name, revision=revision)
    return Path(hf_hub_download(model, "tokenizer.json", revision=revision)).parent


class Embedder:
    def __init__(self, model: str, *, download: bool = True) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        folder = _folder(model, download=download)
        weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
        if weights is None:
            raise FileNotFoundError("the folder has no model.onnx")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # on short texts, more threads only spin
        self._session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
        self._inputs = [found.name for found in self._session.get_inputs()]
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        pooling = json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).is_file() else {}
        self._first_token = bool(pooling.get("pooling_mode_cls_token"))
        with weights.open("rb") as file:
            self._identity = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        self.embed = lru_cache(maxsize=4096)(self._embed)  # for requests, which are never written to disk
        self.size = len(self.embed("a"))
        # An English model has most Chinese characters as unknown, and then its vectors for them mean nothing.
        self.multilingual = "订单" in self._tokenizer.decode(self._tokenizer.encode("查询订单").ids).replace(" ", "")
        self.computed: list[str] = []

    def knows(self, word: str) -> bool:
        """Whether the word is whole in the model's vocabulary, and so is no typing slip."""
        return len(self._tokenizer.encode(word, add_special_tokens=False).ids) == 1

    def _embed(self, text: str) -> Vectors:
        # One text at a time: a quantised model scales by the whole batch, so a text's vector would depend on others.
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = np.atleast_2d(self._session.run(None, {name: given[name] for name in self._inputs})[0][0])
        return unit(states[0] if self._first_token else states.mean(axis=0))

    def embed_stored(self, texts: Sequence[str]) -> Vectors:
        """Vectors for the skills' texts, kept by content. A cache that cannot be used only costs time."""
        keys = {text: hashlib.sha256(text.encode()).digest()[:16] for text in texts}
        stored: dict[str, bytes] = {}
        with suppress(OSError, sqlite3.Error), closing(self._cache()) as cache:
            for text, key in keys.items():
                row = cache.execute("SELECT vector FROM vectors WHERE key = ?", (key,)).fetchone()
                if row and len(row[0]) == 4 * self.size:
                    stored[text] = row[0]
        missing = [text for text in keys if text not in stored]
        stored |= {text: self._embed(text).tobytes() for text in _with_progress(missing)}
        self.computed += missing
        with suppress(OSError, sqlite3.Error), closing(self._cache()) as cache, cache:
            cache.executemany("REPLACE INTO vectors VALUES (?, ?)", ((keys[text], stored[text]) for text in missing))
        return np.frombuffer(b"".join(stored[text] for text in texts), dtype=np.float32).reshape(-1, self.size)

    def _cache(self) -> sqlite3.Connection:
        folder = cache_folder()
        folder.mkdir(parents=True, exist_ok=True)
        cache = sqlite3.connect(folder / f"vectors-1-{self._identity}.sqlite", timeout=30)
        cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        return cache


def _with_progress(texts: list[str]) -> Iterable[str]:
    from tqdm import tqdm

    shown: Iterable[str] = tqdm(
        texts, "Indexing skills", leave=False, disable=len(texts) < _MIN_TEXTS_FOR_PROGRESS or None
    )
    return shown


def unit(vectors: Vectors) -> Vectors:
    lengths = np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return np.asarray(vectors / lengths, dtype=np.float32)
