"""What a model server needs of a release: one copy of the weights, and the files around them."""

import json
import re

from periscope.errors import EngineError
from periscope.hub.releases import Release

# Other folders hold other formats; `1_Pooling` and its like are parts of an embedder.
_SETTINGS = re.compile(r"(\d+_\w+/)?\w[\w.-]*\.(json|txt|jinja|py|tiktoken|model(\.v\w+)?)")
_LAYERS = re.compile(r"\d+_\w+/model\.safetensors")
_WEIGHTS = ("model.safetensors", "consolidated.safetensors", "pytorch_model.bin")  # best first
_BASICS = ({"config.json", "params.json"}, {"tokenizer_config.json", "tekken.json"})
_SHARD = re.compile(r"\w[\w.-]*")


def settings(release: Release) -> list[str]:
    """The configuration, the tokenizer, the chat template and the lists of shards."""
    return [file for file in release.files if _SETTINGS.fullmatch(file)]


def has_basics(release: Release) -> bool:
    """Whether it has a configuration and a tokenizer, which another program may have left out."""
    return all(release.files.keys() & either for either in _BASICS)


def weights(release: Release) -> list[str]:
    """Call once the settings are on disk: an index among them names the shards."""
    layers = [file for file in release.files if _LAYERS.fullmatch(file)]
    for whole in _WEIGHTS:
        shards = {whole}
        if (index := f"{whole}.index.json") in release.files:
            named = json.loads((release.folder / index).read_bytes())["weight_map"].values()
            if all(_SHARD.fullmatch(shard) and shard in release.files for shard in named):
                shards = set(named)
        if shards <= release.files.keys():
            return sorted(shards) + layers
    raise EngineError(
        f"{release.name} has no weights in safetensors or PyTorch form. Name another model, or "
        "serve this one yourself and set PERISCOPE_URL."
    )
