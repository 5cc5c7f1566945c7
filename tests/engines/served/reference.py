"""Label log-probabilities by transformers, for an interpreter that has it. JSON in and out."""

import json
import sys

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

name, cases = json.load(sys.stdin)
tokenizer = AutoTokenizer.from_pretrained(name)
model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
results = []
for prompt, labels in cases:
    chat = [{"role": "user", "content": prompt}]
    inputs = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
    with torch.inference_mode():
        logprobs = model(**inputs).logits[0, -1].log_softmax(-1)
    scores = logprobs[tokenizer.convert_tokens_to_ids(labels)].tolist()
    results.append([scores, inputs["input_ids"].shape[1]])
json.dump(results, sys.stdout)
