"""A made-up package of kernels, and processes that run it."""

import os
import subprocess
import sys

FILES = {
    "outer": "from made import inner\n@kernel\ndef answer(): return inner.step()",
    "inner": "from made.constants import STEP\n@inline\ndef step(): return STEP",
    "constants": "STEP = 1",
    "pair": "@kernel\ndef double(x): return x + x\n@kernel\ndef square(x): return x * x",
}


def write_package(folder):
    (folder / "made").mkdir()
    for name, code in FILES.items():
        (folder / f"made/{name}.py").write_text(
            f"from tracker.kernels.jit import inline, kernel\n{code}"
        )


def start(folder, code, **environment):
    inherited = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    return subprocess.Popen(
        [sys.executable, "-c", code],
        cwd=folder,
        env=inherited | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    return output.strip(), errors
