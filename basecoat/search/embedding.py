"""A sentence model, run on this machine through ONNX. Only `fetch` uses the network, and only to download."""

import os
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from basecoat import files, state
from basecoat.errors import BasecoatError
from basecoat.repo import folder_name

if TYPE_CHECKING:
    import numpy as np

    Vector = np.ndarray[Any, np.dtype[np.float32]]

MAX_TOKENS = 128
"""How much of a text is read. Sentence models are trained on about this much, and keywords cover the rest."""

_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_REVISIONS = {"Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9"}
"""The commit of the default model that the weights were fitted with. Any other model is taken at its latest."""
_TOKENIZER = "tokenizer.json"
_FIX = "run `basecoat index --semantic`"


class ModelError(BasecoatError):
    """The model is missing or cannot be run."""


def is_folder(name: str) -> bool:
    """Return whether a model's name is a path. A relative one would let a cloned repository supply the model."""
    return os.path.isabs(os.path.expanduser(name))


def place(name: str, home: Path) -> Path:
    """Return the folder that holds the model, or will once it is downloaded."""
    return Path(name).expanduser() if is_folder(name) else state.MODELS.under(home, folder_name(name))


def fetch(name: str, home: Path) -> None:
    """Download a model from Hugging Face afresh."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    folder = place(name, home)
    with _failing(f"cannot download the model {name}", "check the name and the network, or give --model FOLDER"):
        from huggingface_hub import errors, hf_hub_download

        files.private_folder(home)
        shutil.rmtree(folder, ignore_errors=True)
        hf_hub_download(name, _TOKENIZER, revision=_REVISIONS.get(name), local_dir=folder)
        for weights in _WEIGHTS:
            try:
                hf_hub_download(name, weights, revision=_REVISIONS.get(name), local_dir=folder)
                return
            except errors.EntryNotFoundError:
                if weights == _WEIGHTS[-1]:
                    raise


def _tokenizer(file: Path) -> Any:
    """Return the tokenizer in a file, set to cut long texts and to pad none."""
    import tokenizers

    tokenizer: Any = tokenizers.Tokenizer.from_file(str(file))
    # transformers and LiteLLM still require a release before 1.0, which has other methods.
    if tokenizers.__version__.startswith("0."):
        tokenizer.no_padding()
        tokenizer.enable_truncation(MAX_TOKENS)
        return tokenizer
    tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(max_length=MAX_TOKENS)
    return tokenizer.compile()


class Model:
    """The model in a folder. Nothing heavy is loaded until the first text is embedded."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
        if not weights or not (folder / _TOKENIZER).is_file():
            raise ModelError(f"{folder} does not hold a model.onnx and a {_TOKENIZER}; {_FIX}")
        self.weights = weights

    @cached_property
    def id(self) -> int:
        """A hash of the weights, so that vectors of two models are never compared."""
        with open(self.weights, "rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(size // 2)
            return zlib.crc32(file.read(65536), size & 0xFFFFFFFF)

    @property
    def is_loaded(self) -> bool:
        return "_parts" in self.__dict__

    def load(self) -> None:
        """Load the model now. Raises ModelError if it, or a library that it needs, is missing or broken."""
        with _failing(f"the model in {self.folder} cannot be run", _FIX):
            _ = self._parts

    def embed(self, text: str) -> "Vector":
        """Return a unit vector. Texts go one at a time: a quantised model's result depends on the rest of its batch."""
        with _failing(f"the model in {self.folder} cannot be run", _FIX):
            tokenizer, session, names = self._parts
            import numpy as np

            text = " ".join(text[: 16 * MAX_TOKENS].split()).encode(errors="replace").decode()
            ids = np.array([tokenizer.encode(text).ids], np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            output = session.run(None, {name: inputs[name] for name in names})[0][0]
            vector: Vector = output.mean(axis=0) if output.ndim == 2 else output
            return vector / np.linalg.norm(vector)

    @cached_property
    def _parts(self) -> tuple[Any, Any, list[str]]:
        # ONNX Runtime reports to its maker unless this is set before it loads.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        if "numpy" not in sys.modules:
            # Starting a pool of threads takes longer than all the arithmetic that a search does.
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        # Optimising the graph costs a lookup more than it saves.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        session = onnxruntime.InferenceSession(str(self.weights), options, providers=["CPUExecutionProvider"])
        return _tokenizer(self.folder / _TOKENIZER), session, [entry.name for entry in session.get_inputs()]


@contextmanager
def _failing(what: str, fix: str) -> Iterator[None]:
    """Turn any failure into a ModelError, as these libraries raise plain Exceptions of many kinds."""
    try:
        yield
    except ImportError as error:
        raise ModelError(f"{error.name} is not installed; install basecoat with its `semantic` extra") from None
    except Exception as error:
        raise ModelError(f"{what} ({' '.join(str(error).split())[:200]}); {fix}") from None
