import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import llvmlite.binding
import pytest

import evofs

KERNEL = """
import numba
from evofs.toolkit import compiled
from evofs.toolkit.models.kernels import lanes

@compiled("intp()")
def answer():
    return lanes.ANSWER

print(answer(), repr(numba.config.CACHE_DIR))
"""


def python(code, folder=None, **settings):
    settings = {key: value for key, value in (os.environ | settings).items() if value is not None}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, cwd=folder, env=settings, capture_output=True, text=True)


def test_kernels_are_kept_outside_the_install_until_an_upgrade_or_damage(tmp_path):
    site, cache = tmp_path / "site", tmp_path / "cache"
    skipped = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(evofs.__file__).parent, site / "evofs", ignore=skipped)
    (site / "kernel.py").write_text(KERNEL)
    settings = {"HOME": str(cache), "XDG_CACHE_HOME": str(cache), "NUMBA_CACHE_DIR": None}

    def install(answer):
        with (site / "evofs/toolkit/models/kernels/lanes.py").open("a") as lanes:
            print(f"ANSWER = {answer}", file=lanes)

    def run():
        done = python("import kernel", site, **settings)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip(), "compiling" in done.stderr

    install(1)
    assert run() == ("1 ''", True)
    for ending, size in (("nbi", 0), ("nbc", 100)):
        (file,) = cache.rglob(f"*.{ending}")
        os.truncate(file, size)
        assert run() == ("1 ''", True)
    assert run() == ("1 ''", False)
    install(2)
    assert run() == ("2 ''", True)
    assert not list(site.rglob("*.nb?"))


def test_a_kernel_follows_a_constant_from_another_file(tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL.replace("evofs.toolkit.models.kernels", "mine"))
    (tmp_path / "mine").mkdir()
    for answer in (1, 20):
        (tmp_path / "mine/lanes.py").write_text(f"ANSWER = {answer}")
        done = python("import kernel", tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache"))
        assert done.stdout.split()[0] == str(answer)


def test_processes_that_start_together_compile_a_kernel_once(tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL.replace("lanes.ANSWER", "7"))

    def run(_):
        return python("import kernel", tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache"))

    with ThreadPoolExecutor(2) as threads:
        both = list(threads.map(run, range(2)))
    assert [done.stdout.split()[0] for done in both] == ["7", "7"]
    assert sum("compiling" in done.stderr for done in both) == 1


def test_naming_the_hosts_processor_keeps_the_width_of_its_cached_kernels():
    from evofs.toolkit.models.kernels.lanes import LANES

    code = "from evofs.toolkit.models.kernels.lanes import LANES; print(LANES)"
    if (host := llvmlite.binding.get_host_cpu_name()) == "generic":
        pytest.skip("LLVM does not know this processor")
    assert int(python(code, NUMBA_CPU_NAME=host).stdout) == LANES


def test_a_disabled_compiler_is_refused(monkeypatch):
    monkeypatch.setattr("numba.config.DISABLE_JIT", 1)
    with pytest.raises(evofs.InputError, match="NUMBA_DISABLE_JIT"):
        evofs.toolkit.compiled("intp()")
