import os
import subprocess
import sys

import pytest

JOB = """
import numpy as np
from wikicast.runtime.kernels import kernel

@kernel
def first(values):
    return values[0]

print("result", [first(np.array([value])) for value in (1, 2, 0.5, 1.5)])
"""


@pytest.mark.slow
def test_jobs_that_start_together_compile_each_signature_once(tmp_path):
    (tmp_path / "job.py").write_text(JOB)
    env = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    env |= {"NUMBA_DEBUG_CACHE": "1", "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    command = [sys.executable, tmp_path / "job.py"]
    jobs = [subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    printed = "".join(job.communicate()[0] for job in jobs)
    assert printed.count("result [1, 2, 0.5, 1.5]") == 2
    assert printed.count("data saved") == 2  # integers and floats
