"""Downloads a SmolLM2 model from Hugging Face and writes it as 8-bit GGUF, for `make llm` and `make test-llm`.

conda-forge's llama.cpp has no converter, and the one in llama.cpp's sources needs PyTorch.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal
from huggingface_hub import snapshot_download
from numpy.typing import NDArray

FILES = ["config.json", "model.safetensors", "special_tokens_map.json", "tokenizer.json", "tokenizer_config.json"]
PRECISION = gguf.GGMLQuantizationType.Q8_0


def write_settings(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def write_vocabulary(writer: gguf.GGUFWriter, folder: Path) -> None:
    vocabulary = gguf.BpeVocab(folder)
    tokens, _, kinds = map(list, zip(*vocabulary.all_tokens(), strict=True))
    # The chat markers lie inside the base vocabulary, where BpeVocab takes them for ordinary text.
    for added in json.loads((folder / "tokenizer.json").read_bytes())["added_tokens"]:
        if added["special"]:
            kinds[added["id"]] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model(vocabulary.tokenizer_model)
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def write_weights(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for published, tensor in SafetensorsLocal(folder / "model.safetensors").tensors.items():
        found = names.get_type_and_name(published, try_suffixes=[".weight"])
        if found is None:
            raise ValueError(f"{published} is not a tensor of a Llama model.")
        role, name = found
        weights = as_floats(tensor)
        if role in (gguf.MODEL_TENSOR.ATTN_Q, gguf.MODEL_TENSOR.ATTN_K):
            weights = weights[rotary_order(len(weights), head_size)]
        if weights.ndim == 1:
            writer.add_tensor(name, weights)
        else:
            writer.add_tensor(name, gguf.quantize(weights, PRECISION), raw_dtype=PRECISION)


def as_floats(tensor: LocalTensor) -> NDArray[np.float32]:
    if tensor.dtype != "BF16":
        raise ValueError(f"The weights are {tensor.dtype}, and only BF16 is read.")
    return gguf.dequantize(tensor.mmap_bytes(), gguf.GGMLQuantizationType.BF16).reshape(tensor.shape)


def rotary_order(rows: int, head_size: int) -> list[int]:
    """Published weights rotate each row with the one half a head further on. llama.cpp wants the two side by side."""
    half = head_size // 2
    return [head + row + step for head in range(0, rows, head_size) for row in range(half) for step in (0, half)]


def convert(folder: Path, out: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    partial = out.with_suffix(".partial")  # so that make never takes half a file for the model
    writer = gguf.GGUFWriter(partial, gguf.MODEL_ARCH_NAMES[gguf.MODEL_ARCH.LLAMA])
    write_settings(writer, config)
    write_vocabulary(writer, folder)
    write_weights(writer, folder, config)
    out.parent.mkdir(parents=True, exist_ok=True)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="its name on Hugging Face")
    parser.add_argument("out", type=Path, help="the GGUF file to write")
    arguments = parser.parse_args()
    try:
        convert(Path(snapshot_download(arguments.model, allow_patterns=FILES)), arguments.out)
    except (OSError, ValueError) as error:
        sys.exit(f"error: {arguments.model} cannot be converted: {error}")


if __name__ == "__main__":
    main()
