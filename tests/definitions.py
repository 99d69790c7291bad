"""Small records of FlashInfer Trace, for the tests of reading, running and importing them."""

import json
import struct

GATHER = "def run(table, rows, scale):\n    return table[rows.long()] * scale\n"


def tensor(*shape, dtype="float32"):
    return {"shape": list(shape), "dtype": dtype}


def definition(reference="def run(x):\n    return x * 2\n", name="double_w64", **changes):
    return {
        "name": name,
        "op_type": "elementwise",
        "axes": {"n": {"type": "var"}, "w": {"type": "const", "value": 64}},
        "inputs": {"x": tensor("n", "w")},
        "outputs": {"y": tensor("n", "w")},
        "reference": reference,
        **changes,
    }


def gather():
    scale = {"shape": None, "dtype": "float32"}
    inputs = {"table": tensor("w", "w"), "rows": tensor("n", dtype="int32"), "scale": scale}
    return definition(GATHER, "gather_w64", inputs=inputs)


def workload(n, **inputs):
    return {"uuid": f"of-{n}", "axes": {"n": n}, "inputs": inputs}


def gather_workload(n, path):
    rows = {"type": "safetensors", "path": path, "tensor_key": "rows"}
    return workload(n, rows=rows, scale={"type": "scalar", "value": 0.5})


def safetensors(*rows):
    dtype, code = ("F32", "f") if rows and isinstance(rows[0], float) else ("I32", "i")
    entry = {"dtype": dtype, "shape": [len(rows)], "data_offsets": [0, 4 * len(rows)]}
    header = json.dumps({"rows": entry}).encode()
    return struct.pack(f"<Q{len(header)}s{len(rows)}{code}", len(header), header, *rows)


def solution(files, name="mine", solves="double_w64", **spec):
    return {
        "name": name,
        "definition": solves,
        "author": "Ada",
        "spec": {"entry_point": f"{next(iter(files))}::run", **spec},
        "sources": [{"path": path, "content": text} for path, text in files.items()],
    }


def write(root, files):
    """A list becomes JSON Lines, and a dict JSON."""
    for name, content in files.items():
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, bytes):
            lines = content if isinstance(content, list) else [content]
            content = "".join(f"{json.dumps(line)}\n" for line in lines).encode()
        path.write_bytes(content)
    return root


def lines_for(name, *workloads):
    return [{"definition": name, "workload": one, "solution": None} for one in workloads]
