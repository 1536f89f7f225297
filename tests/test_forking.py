"""Scripts that run in forks of a server behave as they would in a new Python."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from wikicast.runtime.fork_client import ForkClient, job_environment

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked only on Linux")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    client = ForkClient()

    def run(code, modules=(), environment=None, name="job.py", **options):
        (tmp_path / name).write_text(code)
        return client.run(name, modules, environment or job_environment(1), **options)

    yield run
    client.close()


@pytest.mark.parametrize(
    "code",
    [
        "print(__name__, end='')",
        "import sys; sys.exit(3)",
        "import sys; sys.exit('why')",
        "import atexit; atexit.register(print, 'last'); 1 / 0",
        "import os; os.kill(os.getpid(), 9)",
        "import subprocess; print(subprocess.run('exit 4', shell=True).returncode)",
    ],
)
def test_the_exit_code_and_output_are_those_of_a_new_python(run, capfd, code):
    exit_code, (printed, errors) = run(code), capfd.readouterr()
    expected = subprocess.run([sys.executable, "job.py"], capture_output=True, text=True)
    assert (exit_code, printed) == (expected.returncode, expected.stdout)
    assert errors.splitlines()[-1:] == expected.stderr.splitlines()[-1:]


def test_jobs_share_imports_and_nothing_else(run, tmp_path, capfd):
    (tmp_path / "colorsys.py").write_text("raise SystemExit('a file of the user')")
    assert (
        run("import colorsys, filelock, os, wave; colorsys.left = os.environ['LEFT'] = '1'", ["colorsys"])
        == 0
    )
    code = """import json, os, sys, tempfile
print(json.dumps([
    [name in sys.modules for name in ("colorsys", "filelock", "wave")],
    [hasattr(sys.modules["colorsys"], "left"), "LEFT" in os.environ],
    [tempfile.gettempdir(), os.environ["OMP_NUM_THREADS"]],
]))"""
    assert run(code, ["no_such_module"], job_environment(3, str(tmp_path))) == 0
    assert json.loads(capfd.readouterr().out) == [[True, True, False], [False, False], [str(tmp_path), "3"]]


def test_jobs_run_side_by_side_and_each_is_watched(run, tmp_path):
    watched = set()

    @contextmanager
    def watch(pid):
        watched.add(pid)
        yield

    def job(number):
        code = f"""import glob, os, sys, time
open(f"{{os.getpid()}}.pid", "w").close()
deadline = time.time() + 60
while len(glob.glob("*.pid")) < 4 and time.time() < deadline:
    time.sleep(0.01)
sys.exit({number} if time.time() < deadline else 99)"""
        return run(code, name=f"{number}.py", watch=watch)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(job, range(4))) == [0, 1, 2, 3]
    assert watched == {int(path.stem) for path in tmp_path.glob("*.pid")}


def test_a_killed_server_fails_only_its_running_job(run):
    assert run(f"import os; os.kill(os.getppid(), {signal.SIGKILL})") == 1
    # The next may meet the server as it dies. It is then reported as not started, for the caller to start.
    assert run("") in (0, None)
    assert run("") == 0


def test_the_server_ends_with_its_client(tmp_path):
    (tmp_path / "job.py").write_text(
        f"import os; open({str(tmp_path / 'pid')!r}, 'w').write(str(os.getppid()))"
    )
    client = ForkClient()
    client.run(str(tmp_path / "job.py"), [], job_environment(1))
    client.close()
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)
