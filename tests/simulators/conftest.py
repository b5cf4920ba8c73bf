import numpy as np
import pytest


@pytest.fixture(scope="session")
def half_full():
    """Draw communities that hold each strain with probability one half."""
    return lambda count, size, seed=0: np.random.default_rng(seed).random((count, size)) < 0.5
