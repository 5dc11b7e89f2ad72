import subprocess
import sys

FILES = {
    "outer": "from made.inner import step\n@kernel\ndef answer(): return step()",
    "inner": "from made.constants import STEP\n@inline\ndef step(): return STEP",
    "constants": "STEP = 1",
}
RUN = "from made.outer import answer; print(answer(), len(answer.stats.cache_hits))"


def test_a_cached_kernel_is_renewed_when_a_file_that_it_draws_on_changes(tmp_path):
    def answer_and_cache_hits():
        output = subprocess.check_output([sys.executable, "-B", "-c", RUN], cwd=tmp_path)
        return tuple(map(int, output.split()))

    (tmp_path / "made").mkdir()
    for name, code in FILES.items():
        (tmp_path / f"made/{name}.py").write_text(
            f"from tracker.kernels.jit import inline, kernel\n{code}"
        )
    assert answer_and_cache_hits() == (1, 0)
    assert answer_and_cache_hits() == (1, 1)
    (tmp_path / "made/constants.py").write_text("STEP = 2")
    assert answer_and_cache_hits() == (2, 0)
