"""A fingerprint changes with the code that a module runs, and with nothing else."""

import importlib
import sys

import pytest

from repro.support import fingerprint as source

FILES = {
    "own/__init__.py": "from .flat import Flat\n",
    "own/flat.py": (
        "import numpy\nimport beside\nfrom . import scale\n"
        "class Flat:\n    def run(self):\n        from own.deep.late import X\n        return 1\n"
    ),
    "own/scale.py": "FACTOR = 2\n",
    "own/deep/late.py": "X = 1\n",
    "own/unused.py": "Y = 1\n",
    "beside.py": "Z = 1\n",
}


@pytest.fixture
def write(tmp_path, monkeypatch):
    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")
        importlib.invalidate_caches()
        source.forget()

    monkeypatch.syspath_prepend(tmp_path)
    for name, text in FILES.items():
        write(name, text)
    yield write
    source.forget()


@pytest.mark.parametrize("target", ["own.Flat", "own.flat:Flat", "own.flat"])
@pytest.mark.parametrize("name", FILES)
def test_an_edit_counts_exactly_where_it_is_imported(write, target, name):
    before = source.fingerprint(target)
    write(name, FILES[name] + "EDITED = True\n")
    assert (source.fingerprint(target) == before) == (name == "own/unused.py")
    assert "own" not in sys.modules


def test_comments_docstrings_and_layout_do_not_count(write):
    before = source.fingerprint("own.Flat")
    write("own/scale.py", '"""Scaling."""\n\n# Why two.\nFACTOR = (\n    2\n)\n')
    assert source.fingerprint("own.Flat") == before
    write("own/scale.py", "FACTOR = 2.0\n")
    assert source.fingerprint("own.Flat") != before


def test_modules_can_be_left_out_and_libraries_are_not_followed(write):
    covered = source.closure("own.flat", without=["own.scale"])
    assert set(covered) == {"own", "own.flat", "own.deep", "own.deep.late", "beside"}
    assert source.closure("sklearn.svm.SVC") == {
        "sklearn": importlib.metadata.version("scikit-learn")
    }


@pytest.mark.parametrize("text", ["from repro import PCANet", "import repro\nrepro.PCANet()"])
def test_the_public_api_is_followed_to_its_home(write, text):
    write("beside.py", text)
    assert "repro.kernels.filtering" in source.closure("beside")


def test_every_python_version_gives_this_digest(write):
    write("beside.py", "def f(x, *, k=0):\n    return f'{x!r:>{k}} ä {x[\"a\"]}' 'b', {**x}\n")
    assert source.fingerprint("beside")[:12] == "df19ba3693fe"
