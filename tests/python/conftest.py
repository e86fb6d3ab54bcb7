import os
from pathlib import Path

import numpy as np
import pytest


def pytest_configure(config):
    config.addinivalue_line("markers", "cases: needs TVM's recordings, in $VTAKIT_CASES")


def pytest_collection_modifyitems(items):
    if not os.environ.get("VTAKIT_CASES"):
        items[:] = [item for item in items if not item.get_closest_marker("cases")]


@pytest.fixture
def source():
    return Path(__file__).resolve().parents[2]


@pytest.fixture
def draw():
    """Seeded arrays over the whole range of a type."""
    random = np.random.default_rng(1)

    def array(*shape, dtype=np.int8):
        limits = np.iinfo(dtype)
        return random.integers(limits.min, limits.max, shape, dtype, endpoint=True)

    return array
