"""`breakeven.measure` on Python's own callables, in a script and in a notebook."""

import threading

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

import breakeven
from breakeven import measuring
from breakeven.planning.choices import Choice
from tests.functions import INPUTS
from tests.support import ROOT, in_python


@pytest.mark.slow
def test_a_closure_in_main_sees_the_users_variables(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_POWER", "3")
    code = """
import os, breakeven, numpy as np
def raised(weights):
    return lambda a: weights * a ** int(os.environ["MY_POWER"])
ways = {"Power!": raised(np.ones(1)), "<b>": lambda a: a * a * a}
result = breakeven.measure(ways, inputs=np.arange(9.0), gpu="none")
print([(point.workload, point.variant, point.size) for point in result.points])
"""
    points = [("user:power_vs_b", "power", 9), ("user:power_vs_b", "b", 9)]
    assert in_python(code, cwd=tmp_path) == str(points)


@pytest.mark.slow
def test_caches_in_main_are_sent_and_a_setting_that_is_not_is_named(tmp_path):
    (tmp_path / "model.py").write_text("GAIN, STEPS = float('nan'), 1\n")
    code = """
import sys; sys.path.append(".")
import functools, breakeven, model, numpy as np
@functools.cache
def ramp(n):
    return ramp(n - 1) + 1 if n else np.zeros(1)
class Filter:
    @functools.cached_property
    def taps(self):
        return ramp(2)
    def apply(self, a):
        return a * self.taps * model.STEPS
model.STEPS = 5
result = breakeven.measure(Filter().apply, inputs=np.ones(9), gpu="none")
print(len(result.points), *result.run.notes)
"""
    assert in_python(code, cwd=tmp_path).startswith("1 `model.STEPS` has another value in your")


@pytest.mark.slow
def test_forgotten_inputs_are_pointed_out_whether_or_not_the_function_takes_a_number():
    with pytest.raises(RuntimeError, match="gets the size itself"):
        breakeven.measure(lambda a: a.sum(), sizes=[8], gpu="none")
    assert "gets the size itself" in str(breakeven.measure(np.sum, sizes=[8], gpu="none"))


@pytest.mark.slow
def test_ctrl_c_keeps_the_sizes_that_were_reached(tmp_path):
    def interrupt(progress):
        if "trying n = 16" in progress.activity:
            raise KeyboardInterrupt

    # Progress is polled, so the run must wait at that size to be seen there.
    waits = "import time\ndef compute(a):\n    time.sleep(99 * (len(a) == 16))\n    return a\n"
    (tmp_path / "mine.py").write_text(INPUTS + waits)
    choice = Choice(workload=str(tmp_path / "mine.py"), target={"gpu": "none"})
    run = measuring.measure_choice(choice, interrupt)
    assert (run.status, [point.size for point in run.points]) == ("cancelled", [8, 12])


@pytest.mark.parametrize(
    ("subject", "given", "words"),
    [
        (3, {}, "subject: Give a function"),
        ({}, {}, "subject: Give each function a name"),
        ({"a b": abs, "a-b": abs}, {}, "names must differ"),
        (abs, {"check": True}, "check: Give a function"),
        (abs, {"inputs": np.ones(3), "sizes": [8]}, "inputs: With sizes"),
        (abs, {"inputs": lambda: np.ones(3)}, "inputs: It must take a size"),
        (abs, {"inputs": threading.Lock()}, "cannot be sent to another process"),
        ("matmul", {"inputs": np.ones}, "inputs: It is for a callable"),
    ],
)
def test_a_wrong_argument_is_named(subject, given, words):
    with pytest.raises(ValueError, match=words):
        breakeven.measure(subject, **given)


@pytest.mark.slow
def test_the_example_notebook_shows_its_answer_its_lines_and_its_chart(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    notebook = nbformat.read(ROOT / "examples/is_the_gpu_worth_it.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output.get("data", {}) for output in notebook.cells[1].outputs]
    html = "".join(each.get("text/html", "") for each in shown)
    assert "smooth in float64" in html
    assert "<code>spectrum = np.fft.rfft2(a)</code>" in html
    assert any("application/vnd.plotly.v1+json" in each for each in shown)
    assert len(breakeven.load(tmp_path / "smooth.json").points) > 5
