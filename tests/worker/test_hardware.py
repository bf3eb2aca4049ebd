import ctypes
import sys

import pytest

from worker.measure import hardware


@pytest.fixture
def with_a_driver(monkeypatch):
    monkeypatch.setattr(ctypes, "CDLL", lambda name: None)


def test_no_driver_is_named_as_the_cause(monkeypatch):
    monkeypatch.setattr(hardware, "_DRIVER_LIBRARY", "no-such-driver")
    found = hardware.survey()
    assert (found.gpus, found.cpu.cores > 0) == ([], True)
    assert found.no_gpu_reason.startswith("No NVIDIA driver")


def test_a_missing_cupy_is_named_with_its_fix(with_a_driver, monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    assert "CuPy is not installed. Run scripts/start" in hardware.survey().no_gpu_reason


def test_a_broken_cupy_does_not_pass_for_a_missing_one(with_a_driver, monkeypatch, tmp_path):
    (tmp_path / "cupy.py").write_text("import libcudart_12")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "cupy", raising=False)
    assert "cannot use it: No module named 'libcudart_12'" in hardware.survey().no_gpu_reason
