"""Ask an installed Periscope a question, the way that a user or a client does."""

import json
import os
import subprocess
import tomllib

from mcp import Client, StdioServerParameters

QUESTION = "Where is the spare key kept?"
ANSWER = "The spare key is kept under the blue flowerpot."


def run(*command, cwd=None):
    """A command's standard output."""
    done = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def notes_in(parent):
    """A folder with an awkward name, holding the answer and a package that must not be run."""
    folder = parent / "Zoë's notes 📓"
    (folder / "server").mkdir(parents=True)
    (folder / "server" / "__init__.py").write_text("raise SystemExit(3)\n", encoding="utf-8")
    (folder / "house.txt").write_text(f"The bins go out on Monday.\n\n{ANSWER}\n", encoding="utf-8")
    return folder


def parsed(client, entry):
    """The server in an entry, from where that client looks for it."""
    if client == "codex":
        return tomllib.loads(entry)["mcp_servers"]["periscope"]
    return json.loads(entry)["servers" if client == "vscode" else "mcpServers"]["periscope"]


async def served_answer(server, folder):
    """The best passage from the server that a client's entry starts inside `folder`."""
    # What it takes to reach the model hub and the package index from this machine.
    ours = ("HF_", "SSL_", "UV_", "XDG_")
    env = {
        k: v for k, v in os.environ.items() if k.startswith(ours) or k.upper().endswith("_PROXY")
    }
    start = StdioServerParameters(
        command=server["command"], args=server["args"], env=env | server["env"], cwd=folder
    )
    async with Client(start) as client:
        arguments = {"paths": [str(folder / "house.txt")], "question": QUESTION}
        for _ in range(10):
            reply = await client.call_tool("locate_evidence", arguments)
            assert not reply.is_error, reply.content
            if reply.structured_content["status"] == "complete":
                break
    return reply.structured_content["passages"][0]["text"]
