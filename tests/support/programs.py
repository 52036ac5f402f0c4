"""Run installed programs on the examples in config/."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.support.shop import ROOT


def program(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    return found or pytest.skip(f"{name} is not installed")


def example(name, replacements):
    """Each address in it must be replaced, or the test would talk to that address."""
    text = (ROOT / "config" / name).read_text("utf-8")
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, str(new))
    assert "10.0.0." not in text
    return text


@contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()
