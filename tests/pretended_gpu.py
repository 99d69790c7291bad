"""Sources imported under `pretend_gpu`. That lasts as long as its process, so they share one."""

import gc
import importlib
import io
import json
import os
import subprocess
import sys
from pathlib import Path


def import_each(sources, folder):
    """For each source: its `error` or its `x`, and what was `printed`."""
    root = Path(__file__).parents[1]
    output = subprocess.check_output(
        [sys.executable, "-m", "tests.pretended_gpu", folder],
        input=json.dumps(list(sources)).encode(),
        env={**os.environ, "TRITON_INTERPRET": "1", "CUDA_VISIBLE_DEVICES": ""},
        cwd=root,
    )
    return json.loads(output)


def main():
    from mirror.kernels.contestant.errors import describe_error
    from mirror.kernels.contestant.pretend_gpu import pretend_gpu

    importlib.import_module("triton")
    gc.freeze()  # As in a spare, whose objects are hidden from the collector.
    pretend_gpu()
    accounts = []
    for index, source in enumerate(json.load(sys.stdin)):
        (folder := Path(sys.argv[1], str(index))).mkdir()
        (folder / "submission.py").write_text(source)
        sys.path.append(str(folder))
        sys.modules.pop("submission", None)
        sys.__stderr__ = io.StringIO()
        try:
            account = {"error": None, "x": importlib.import_module("submission").x.tolist()}
        except Exception as error:
            account = {"error": describe_error(error)}
        accounts.append(account | {"printed": sys.__stderr__.getvalue()})
        sys.path.remove(str(folder))
    print(json.dumps(accounts))


if __name__ == "__main__":
    main()
