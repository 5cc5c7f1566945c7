"""Acts as `vllm serve MODEL`, with a worker process. Notes each launch in $FAKE_VLLM."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from tests.standin import StandIn

folder = Path(os.environ["FAKE_VLLM"])
model = sys.argv[sys.argv.index("--served-model-name") + 1]
if model == "stubborn":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
worker = subprocess.Popen(["sleep", "600"])
launch = {
    "pids": [os.getpid(), worker.pid, os.getppid()],
    "arguments": sys.argv[1:],
    "key": os.environ["VLLM_API_KEY"],
    "path": os.environ["PATH"],
    "devices": os.environ.get("CUDA_VISIBLE_DEVICES"),
    "stdin": sys.stdin.read(),
}
with (folder / "launches").open("a", encoding="utf-8") as launches:
    print(json.dumps(launch), file=launches)
print("(APIServer pid=1) INFO 01-02 03:04:05 [loader.py:6] Loading weights", flush=True)
while (folder / "hold").exists():
    time.sleep(0.02)
if model == "huge":
    print("(VllmWorker-0 pid=2) torch.OutOfMemoryError: CUDA out of memory.")
    print("  a frame\n" * 50)
    sys.exit("RuntimeError: Engine core initialization failed. See root cause above.")
port = int(sys.argv[sys.argv.index("--port") + 1])
with StandIn(port=port, models=(model,), api_key=launch["key"]):
    time.sleep(600)
