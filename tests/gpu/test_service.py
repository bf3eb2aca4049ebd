import os
import subprocess

import psutil
import pytest

from tests.support import breakeven

pytestmark = pytest.mark.gpu


@pytest.fixture
def break_imports(monkeypatch, tmp_path):
    def break_imports(*names):
        for name in names:
            (tmp_path / f"{name}.py").write_text("import libcudart_12")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)

    return break_imports


def test_a_run_goes_from_http_to_the_gpu_and_back(up):
    sweep = {"workload": "matmul", "dtype": "float32", "sizes": [16, 128, 1024]}
    run = up.ended(up.submit(sweep, gpu=0))
    findings = up.api.get(f"/runs/{run['id']}/findings").json()
    assert (run["status"], run["skipped"]) == ("succeeded", [])
    assert run["gpu_uuid"] in subprocess.check_output(["nvidia-smi", "-L"], text=True)
    assert {peak["side"] for peak in findings["peaks"]} == {"cpu", "gpu"}
    assert len(findings["crossovers"]) == 6

    service = psutil.Process(up.process.pid)
    assert service.children() == []
    assert not any("libcuda" in mapped.path for mapped in service.memory_maps())


def test_float32_stays_float32_whatever_the_environment_says(monkeypatch, tmp_path):
    monkeypatch.setenv("CUPY_TF32", "1")
    monkeypatch.setenv("NVIDIA_TF32_OVERRIDE", "1")
    command = breakeven("measure", "matmul", "--shape", 1024, "--dtype", "float32", "--gpu", 0)
    output = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert "Wrote 6 points" in output
    assert "wrong" not in output


def test_the_doctor_finds_all_well_and_names_a_broken_cupy(break_imports, tmp_path):
    assert "Ready to measure the GPU" in subprocess.check_output(breakeven("doctor"), text=True)

    break_imports("cupy", "torch")
    for command in ("doctor", "measure"):
        done = subprocess.run(breakeven(command), capture_output=True, text=True, cwd=tmp_path)
        assert done.returncode
        assert "libcudart_12" in done.stdout + done.stderr


def test_pytorch_stands_in_for_a_broken_cupy_and_says_so_once(break_imports, tmp_path):
    pytest.importorskip("torch")
    break_imports("cupy")
    command = breakeven("measure", "add", "--shape", 1024, "--gpu", 0)
    output = " ".join(subprocess.check_output(command, cwd=tmp_path, text=True).split())
    assert "Only PyTorch reaches this GPU" in output
    assert output.count("CuPy") == 1
