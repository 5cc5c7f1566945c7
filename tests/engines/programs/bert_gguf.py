"""Write a BERT or XLM-RoBERTa reranker or sentence encoder as a GGUF file, for llama-server.

Usage: $REFERENCE_PYTHON bert_gguf.py sentence-transformers/all-MiniLM-L6-v2 out.gguf
"""

import base64
import json
import sys
from pathlib import Path

import gguf
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

HEADS = {
    "bert": {"pooler.dense": "cls", "classifier": "cls.output"},
    "xlm-roberta": {"classifier.dense": "cls", "classifier.out_proj": "cls.output"},
}


def add_wordpiece(writer, tokenizer, special):
    """llama.cpp marks the pieces that begin a word, where WordPiece marks the others."""
    pieces = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    writer.add_tokenizer_model("bert")
    return [piece if piece in special else f"▁{piece}".removeprefix("▁##") for piece in pieces]


def add_unigram(writer, tokenizer, special):
    pieces, scores = zip(*tokenizer["model"]["vocab"], strict=True)
    writer.add_tokenizer_model("t5")
    writer.add_token_scores(scores)
    writer.add_precompiled_charsmap(
        base64.b64decode(tokenizer["normalizer"]["precompiled_charsmap"])
    )
    writer.add_add_space_prefix(True)
    writer.add_remove_extra_whitespaces(True)
    marks = {"bos": "<s>", "eos": "</s>", "sep": "</s>", "unk": "<unk>", "pad": "<pad>"}
    for role, piece in marks.items():
        getattr(writer, f"add_{role}_token_id")(pieces.index(piece))
    for role in "bos", "eos", "sep":
        getattr(writer, f"add_add_{role}_token")(True)
    return pieces


def main(name, target):
    config = json.loads(Path(hf_hub_download(name, "config.json")).read_bytes())
    tokenizer = json.loads(Path(hf_hub_download(name, "tokenizer.json")).read_bytes())
    weights = load_file(hf_hub_download(name, "model.safetensors"))
    bert = config["model_type"] == "bert"
    reranks = any(key.startswith("classifier.") for key in weights)
    unused = 0 if bert else config["pad_token_id"] + 1  # RoBERTa's positions begin after these

    writer = gguf.GGUFWriter(target, "bert")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"] - unused)
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.RANK if reranks else gguf.PoolingType.MEAN)
    writer.add_token_type_count(config["type_vocab_size"])

    special = {token["content"] for token in tokenizer["added_tokens"]}
    pieces = (add_wordpiece if bert else add_unigram)(writer, tokenizer, special)
    writer.add_token_list(pieces)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if p in special else gguf.TokenType.NORMAL for p in pieces]
    )

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    head = HEADS[config["model_type"]] if reranks else {}
    for key, tensor in weights.items():
        layer, part = key.removeprefix("bert.").removeprefix("roberta.").rsplit(".", 1)
        start = unused if layer.endswith("position_embeddings") else 0
        if layer in head or (part != "position_ids" and layer != "pooler.dense"):
            writer.add_tensor(f"{head.get(layer) or names.get_name(layer)}.{part}", tensor[start:])

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
