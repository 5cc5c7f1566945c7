"""The latest evidence maps as MCP resources: each as data and as a picture."""

from base64 import b64encode
from dataclasses import replace

import mcp_types as types
from anyio import to_thread
from mcp import MCPError

from periscope.results import EvidenceMap, Maps

_PREFIX = "periscope://map/"
_FORMATS = {"json": "application/json", "png": "image/png"}
_DESCRIPTIONS = {
    "json": "An evidence map's peaks, best chunks and log-odds. Each value of a series is the best "
    "of `step` consecutive ones, and null is unread.",
    "png": "An evidence map as a heat map. Numbers rank its peaks, and hatched cells are unread.",
}
_KEPT_MAPS = 48
_KEPT_CHUNKS = 4_000_000  # at most 48 bytes each
_LINKED_MAPS = 3  # links count towards the 8 KB above which some clients hide a reply


class MapResources:
    """The handlers for resources, over the maps that were published last."""

    def __init__(self) -> None:
        self._maps: dict[str, EvidenceMap] = {}  # oldest first

    def publish(self, result: Maps) -> list[types.ResourceLink]:
        """Keep a result's maps, and link the first few."""
        for found in reversed(result.maps[:_KEPT_MAPS]):
            self._maps.pop(found.map_id, None)
            self._maps[found.map_id] = _without_documents(found)
        while len(self._maps) > 1 and self._over_limit():
            del self._maps[next(iter(self._maps))]
        return [
            types.ResourceLink(name=name, uri=_PREFIX + name, mime_type=mime_type)
            for found in result.maps[:_LINKED_MAPS]
            if found.map_id in self._maps
            for name, mime_type in _files(found)
        ]

    async def list(self, _: object, __: object) -> types.ListResourcesResult:
        """Every map that is kept, newest first."""
        resources = [
            types.Resource(
                name=name, uri=_PREFIX + name, mime_type=kind, title=found.question[:100]
            )
            for found in reversed(self._maps.values())
            for name, kind in _files(found)
        ]
        return types.ListResourcesResult(resources=resources)

    async def templates(self, _: object, __: object) -> types.ListResourceTemplatesResult:
        """How to make a URI from any `map_id`, linked or not."""
        templates = [
            types.ResourceTemplate(
                name=f"map.{suffix}",
                uri_template=f"{_PREFIX}{{map_id}}.{suffix}",
                mime_type=mime_type,
                description=_DESCRIPTIONS[suffix],
            )
            for suffix, mime_type in _FORMATS.items()
        ]
        return types.ListResourceTemplatesResult(resource_templates=templates)

    async def read(
        self, _: object, request: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        """One map, in the format that its URI names."""
        uri = request.uri
        map_id, _, suffix = uri.removeprefix(_PREFIX).rpartition(".")
        if not (uri.startswith(_PREFIX) and map_id in self._maps and suffix in _FORMATS):
            message = "No such map: only the latest are kept. Call probe_document again."
            raise MCPError(types.INVALID_PARAMS, message, {"uri": uri})
        return await to_thread.run_sync(_contents, self._maps[map_id], uri, suffix)

    def _over_limit(self) -> bool:
        chunks = sum(found.chunks for found in self._maps.values())
        return len(self._maps) > _KEPT_MAPS or chunks > _KEPT_CHUNKS


def _files(found: EvidenceMap) -> list[tuple[str, str]]:
    return [(f"{found.map_id}.{suffix}", mime_type) for suffix, mime_type in _FORMATS.items()]


def _without_documents(found: EvidenceMap) -> EvidenceMap:
    """The map with only the passages that its resources need, so that its text can be freed."""
    from periscope_server.drawing.data import best_chunks

    passages = {chunk: found.cells.passage(chunk) for chunk in best_chunks(found.cells)}
    return replace(found, cells=replace(found.cells, passage=passages.__getitem__, corpus=None))


def _contents(found: EvidenceMap, uri: str, suffix: str) -> types.ReadResourceResult:
    from periscope_server.drawing.data import as_json
    from periscope_server.drawing.picture import png

    kind = _FORMATS[suffix]
    return types.ReadResourceResult(
        contents=[
            types.TextResourceContents(uri=uri, mime_type=kind, text=as_json(found))
            if suffix == "json"
            else types.BlobResourceContents(
                uri=uri, mime_type=kind, blob=b64encode(png(found)).decode()
            )
        ]
    )
