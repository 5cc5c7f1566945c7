import gc
import json
import weakref
from base64 import b64decode

import mcp_types as types
import pytest
from mcp import Client, MCPError
from mcp.server.lowlevel import Server

from periscope import AsyncPeriscope, Settings
from periscope.results import Maps
from periscope_server import resources
from periscope_server.app import create_server
from periscope_server.drawing.picture import png
from periscope_server.resources import MapResources
from tests.server.maps import grid_of, map_of, passage
from tests.standin import StandIn
from tests.texts import write

pytestmark = pytest.mark.anyio


@pytest.fixture
def maps():
    return MapResources()


@pytest.fixture
async def client(maps):
    server = Server(
        "maps",
        on_list_resources=maps.list,
        on_list_resource_templates=maps.templates,
        on_read_resource=maps.read,
    )
    async with Client(server) as client:
        yield client


def asking(*questions):
    return Maps(maps=tuple(map_of(grid_of(10), question=f"Q{n}") for n in questions))


async def listed(client):
    return [resource.title for resource in (await client.list_resources()).resources][::2]


async def test_each_link_reads_as_data_or_as_a_picture(maps, client):
    found = map_of(grid_of(10), {6: 8}, peaks=[6])
    links = maps.publish(Maps(maps=(found,)))
    data, picture = [(await client.read_resource(link.uri)).contents[0] for link in links]
    assert (data.mime_type, picture.mime_type) == ("application/json", "image/png")
    assert json.loads(data.text)["best_chunks"][0]["start_line"] == 19
    assert b64decode(picture.blob) == png(found)


async def test_only_the_first_maps_are_linked_and_the_template_reaches_the_rest(maps, client):
    result = asking(*range(30))
    links = maps.publish(result)
    assert sum(len(link.model_dump_json(exclude_none=True)) for link in links) < 800
    template = (await client.list_resource_templates()).resource_templates[0].uri_template
    last = await client.read_resource(template.format(map_id=result.maps[-1].map_id))
    assert json.loads(last.contents[0].text)["question"] == "Q29"


async def test_the_oldest_maps_are_dropped_and_publishing_again_renews_one(maps, client):
    for question in [*range(48), 0, 48]:
        maps.publish(asking(question))
    kept = await listed(client)
    assert (len(kept), kept[:2], kept[-1]) == (48, ["Q48", "Q0"], "Q2")


async def test_large_maps_are_dropped_sooner_and_never_left_with_a_link(maps, client, monkeypatch):
    monkeypatch.setattr(resources, "_KEPT_CHUNKS", 25)
    links = maps.publish(asking(0, 1, 2))
    assert await listed(client) == ["Q0", "Q1"]
    assert len(links) == 4


async def test_a_kept_map_lets_its_documents_go(maps, client):
    def document(chunk):
        return passage(chunk)

    alive = weakref.ref(document)
    maps.publish(Maps(maps=(map_of(grid_of(100), passage=document),)))
    del document
    gc.collect()
    assert alive() is None
    assert await listed(client) == ["Who?"]


@pytest.mark.parametrize("uri", ["periscope://map/other.json", "periscope://map/{}.gif", "{}.png"])
async def test_an_unknown_map_is_not_found_and_the_error_says_what_to_do(maps, client, uri):
    result = asking(0)
    maps.publish(result)
    with pytest.raises(MCPError, match="Call probe_document again") as error:
        await client.read_resource(uri.format(result.maps[0].map_id))
    assert error.value.code == types.INVALID_PARAMS


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize(("name", "links"), [("claude-code", 2), ("codex-mcp-client", 0)])
async def test_codex_gets_no_link_and_can_still_read_the_map(tmp_path, name, links, mode):
    write(tmp_path / "a.txt", "Puffins nest here.")
    who = types.Implementation(name=name, version="1")
    with StandIn() as model:
        async with (
            AsyncPeriscope(Settings.load(url=model.url), folders=[tmp_path]) as periscope,
            create_server(periscope) as server,
            Client(server, client_info=who, mode=mode) as client,
        ):
            asked = {"paths": ["a.txt"], "questions": ["Where do puffins nest?"]}
            reply = await client.call_tool("probe_document", asked)
            assert [block.type for block in reply.content] == ["text"] + ["resource_link"] * links
            (found,) = reply.structured_content["maps"]
            assert (await client.read_resource(f"periscope://map/{found['map_id']}.json")).contents
