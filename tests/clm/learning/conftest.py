import pytest
import scipy.optimize  # noqa: F401
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True)
def one_thread():
    """These tests call the steps of `learn_from` themselves, and so need its limit."""
    with threadpool_limits(1, "blas"):
        yield
