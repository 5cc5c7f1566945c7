"""Write a SmolLM2 model as an F32 GGUF file, for tests against llama-server.

Needs: gguf, huggingface_hub, safetensors, torch (keep them out of the project's environment).
Usage: python make_gguf.py HuggingFaceTB/SmolLM2-135M-Instruct out.gguf
"""

import json
import sys
from pathlib import Path

import gguf
from huggingface_hub import snapshot_download
from safetensors.torch import load_file

folder = Path(
    snapshot_download(sys.argv[1], allow_patterns=["*.json", "*.txt", "model.safetensors"])
)
config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
tokenizer = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
heads, kv_heads = config["num_attention_heads"], config["num_key_value_heads"]

writer = gguf.GGUFWriter(sys.argv[2], "llama")
writer.add_block_count(config["num_hidden_layers"])
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_head_count(heads)
writer.add_head_count_kv(kv_heads)
writer.add_rope_freq_base(config["rope_theta"])
writer.add_rope_dimension_count(config["hidden_size"] // heads)
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

vocab = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
special = {token["id"] for token in tokenizer["added_tokens"]}
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(vocab)
writer.add_token_types(
    [gguf.TokenType.CONTROL if i in special else gguf.TokenType.NORMAL for i in range(len(vocab))]
)
gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)
writer.add_add_bos_token(False)

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
for name, tensor in load_file(folder / "model.safetensors").items():
    # llama.cpp interleaves the two rotary halves of each head.
    if count := {"q_proj": heads, "k_proj": kv_heads}.get(name.split(".")[-2]):
        tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).transpose(1, 2).reshape(tensor.shape)
    writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), tensor.float().numpy())

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
