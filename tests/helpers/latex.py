"""Compiling what the exports give."""

import re
import shutil
import subprocess

import pytest

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


def compiles(file):
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", file], capture_output=True)
    assert done.returncode == 0, re.findall(rb"\n! .*\n.*\n.*", done.stdout)[:3]
