"""How the licence audit grows with the number of authors who submit one text.

python benchmarks/one_text.py
"""

import json
import tempfile
import time
from pathlib import Path

from mirror import Mirror

SOURCE = (Path(__file__).parents[1] / "examples" / "kernels" / "matmul.py").read_text()
FEW, MANY = 500, 5000


def audit_seconds(authors: int) -> float:
    with tempfile.TemporaryDirectory() as folder, Mirror(Path(folder) / "store") as mirror:
        rows = (
            {"submission_id": n, "problem_name": "matmul_v2", "user_id": n, "code": SOURCE}
            for n in range(1, authors + 1)
        )
        (dataset := Path(folder) / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
        mirror.import_files(dataset)
        started = time.process_time()
        assert sum(1 for _ in mirror.audit_licenses()) == authors
        return time.process_time() - started


if __name__ == "__main__":
    few, many = audit_seconds(FEW), audit_seconds(MANY)
    print(f"{MANY // FEW} times the authors take {many / few:.1f} times as long ({many:.1f} s)")
