"""Run the official PyPI vLLM wheel (CUDA-only binaries) on a plain CPU, for tests.

The wheel lacks the compiled CPU kernels; this file supplies PyTorch versions of
the few a dense Llama-style model needs. HTTP layer, scheduler, prefix cache and
logprob code are vLLM's own. Patches are at module level because vLLM's spawned
children re-import this file.  Started by the `vllm` script beside it.
"""

import os
from itertools import pairwise

os.environ.setdefault("VLLM_TARGET_DEVICE", "cpu")
os.environ.setdefault("TORCHDYNAMO_DISABLE", "1")

import torch
import torch.nn.functional as F
import vllm.triton_utils
from vllm import _cpu_ops
from vllm.platforms.cpu import CpuPlatform
from vllm.utils import cpu_resource_utils

# Use the Triton-free model runner vLLM ships for Arm/POWER on x86 too.
CpuPlatform.uses_standalone_cpu_model_runner = classmethod(lambda cls: True)
_check = CpuPlatform.check_and_update_config.__func__


def _check_without_triton(cls, config):
    had, vllm.triton_utils.HAS_TRITON = vllm.triton_utils.HAS_TRITON, True
    try:
        _check(cls, config)
    finally:
        vllm.triton_utils.HAS_TRITON = had


CpuPlatform.check_and_update_config = classmethod(_check_without_triton)
torch.ops._C.init_cpu_memory_env = lambda nodes: None
# Nothing is bound to a NUMA node here, so data-parallel replicas need not have one each.
cpu_resource_utils.get_visible_memory_node = lambda *_: cpu_resource_utils.get_memory_affinity()


def op(fn):
    setattr(_cpu_ops, fn.__name__, fn)


def spans(idx, starts):
    s = starts.tolist()
    return [(b, r, s[b], s[b + 1]) for b, r in enumerate(idx.tolist())]


@op
def gather_block_table_cpu(table, out, idx, num_blocks, padded):
    for b, r in enumerate(idx.tolist()):
        out[b, : num_blocks[r]] = table[r, : num_blocks[r]]
    out[len(idx) : padded] = 0


@op
def compute_slot_mapping_cpu(table, slots, idx, starts, pos, size, enabled, pad):
    slots.fill_(pad)
    for _, r, s, e in spans(idx, starts):
        if enabled and r >= 0:
            slots[s:e] = table[r, pos[s:e] // size].long() * size + pos[s:e] % size


def compute_encoder_slots(starts, pos, table, slots, size):
    rows = torch.arange(len(starts) - 1)
    _cpu_ops.compute_slot_mapping_cpu(table, slots, rows, starts, pos, size, True, -1)


torch.ops._C.compute_slot_mapping_kernel_impl = compute_encoder_slots


@op
def prepare_prefill_inputs_cpu(ids, nxt, idx, starts, tokens, prefill_len, computed):
    for _, r, s, e in spans(idx, starts):
        c, n = int(computed[r]), int(prefill_len[r])
        if c < n:
            ids[s:e] = tokens[r, c : c + e - s]
            for k in range(nxt.size(0)):
                p = c + e - s + k
                nxt[k, r] = tokens[r, p] if p < n else 0


@op
def get_prompt_logprobs_token_ids_cpu(n, starts, idx, computed, tokens):
    out = torch.zeros(n, dtype=torch.int64)
    for _, r, s, e in spans(idx, starts):
        row = tokens[r, int(computed[r]) + 1 :][: e - s]
        out[s : s + len(row)] = row
    return out


@op
def prepare_pos_seq_lens_cpu(idx, starts, computed, pos, seq_lens):
    seq_lens.zero_()
    for b, r, s, e in spans(idx, starts):
        c = int(computed[r])
        seq_lens[b] = c + e - s
        pos[s:e] = torch.arange(c, c + e - s)


@op
def combine_sampled_and_draft_tokens_cpu(
    ids, idx, last, starts, seq_lens, prefill_len, draft, cu_logits, num_logits, new=1
):
    assert num_logits == len(idx), "speculative decoding is not covered"
    for b, r, _, e in spans(idx, starts):
        if seq_lens[b] > prefill_len[r]:
            ids[e - 1] = last.view(-1)[r]
    return starts[1 : len(idx) + 1].long() - 1


@op
def post_update_cpu(idx, computed, last, bins, sampled, n_new, n_rej, starts, tokens, total):
    for b, r in enumerate(idx.tolist()):
        if r < 0:
            continue
        for t in sampled[b, : n_new[b]].tolist():
            last[r] = t
            tokens[r, total[r]] = t
            total[r] += 1
            if bins is not None:
                bins[r, t] += 1
        computed[r] += (0 if starts is None else starts[b + 1] - starts[b]) - n_rej[b]


@op
def gumbel_sample_cpu(logits, idx, temperature, seed, pos, apply_temperature, *_):
    out = logits.argmax(-1)
    for b, r in enumerate(idx.tolist()):
        if t := float(temperature[r]):
            g = torch.Generator().manual_seed((int(seed[r]) + int(pos[b])) % 2**63)
            p = (logits[b].float() / (t if apply_temperature else 1)).softmax(-1)
            out[b] = torch.multinomial(p, 1, generator=g)
    return out


@op
def apply_logit_bias_cpu(
    logits, idx, pos, n_allowed, allowed, n_bias, bias_ids, bias, min_lens, n_stop, *_
):
    for b, r in enumerate(idx.tolist()):
        assert not n_stop[r], "min_tokens is not covered"
        if n_allowed[r]:
            keep = allowed[r, : n_allowed[r]].long()
            values = logits[b, keep]
            logits[b] = float("-inf")
            logits[b, keep] = values
        logits[b, bias_ids[r, : n_bias[r]].long()] += bias[r, : n_bias[r]]


@op
def cpu_attn_get_scheduler_metadata(**_):
    return None


@op
def cpu_attn_reshape_and_cache(key, value, key_cache, value_cache, slots, *_, **__):
    live = (slots >= 0).nonzero().flatten()
    size = key_cache.size(2)
    block, offset = slots[live] // size, slots[live] % size
    key_cache[block, :, offset] = key[live]
    value_cache[block, :, offset] = value[live]


@op
def cpu_attention_with_kv_cache(
    *,
    query,
    key_cache,
    value_cache,
    output,
    query_start_loc,
    seq_lens,
    scale,
    causal,
    sliding_window,
    block_table,
    softcap,
    alibi_slopes,
    s_aux,
    **_,
):
    assert sliding_window == -1 and not softcap
    assert alibi_slopes is None and s_aux is None
    starts, size = query_start_loc.tolist(), key_cache.size(2)
    for b, (s, e) in enumerate(pairwise(starts)):
        n = int(seq_lens[b])
        blocks = block_table[b, : -(-n // size)].long()
        k, v = (
            c[blocks].transpose(0, 1).flatten(1, 2)[None, :, :n] for c in (key_cache, value_cache)
        )
        mask = None if e - s == n else torch.arange(n) <= torch.arange(n - e + s, n)[:, None]
        output[s:e] = F.scaled_dot_product_attention(
            query[s:e].transpose(0, 1)[None],
            k,
            v,
            attn_mask=mask,
            is_causal=causal and mask is None,
            scale=scale,
            enable_gqa=True,
        )[0].transpose(0, 1)


if __name__ == "__main__":
    from vllm.entrypoints.cli.main import main

    main()
