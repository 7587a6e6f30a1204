import pytest
import torch

from tests.ml.encoders.models import save_random_model


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """Beside other work, PyTorch's threads mostly wait for each other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def small_model(tmp_path_factory):
    """Random, and just wide enough for a trial and for every engine."""
    return save_random_model(tmp_path_factory.mktemp("small"), hidden_size=128)
