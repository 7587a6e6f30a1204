import pytest
import torch

from fewlabels_core.settings import Settings
from fewlabels_ml.encoders import EncoderUnavailable
from fewlabels_ml.encoders.download import model_folder
from tests.ml.encoders.models import save_random_model
from tests.requirements import missing


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """Beside other work, PyTorch's threads mostly wait for each other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def real_model():
    """The default encoder's folder, or FEWLABELS_ENCODER's."""
    settings = Settings()
    try:
        return model_folder(settings.encoder, settings.cache_dir)
    except EncoderUnavailable as error:
        missing(f"{error} Set FEWLABELS_ENCODER to a folder that holds it.")


@pytest.fixture(scope="session")
def small_model(tmp_path_factory):
    """Random, and just wide enough for a trial and for every engine."""
    return save_random_model(tmp_path_factory.mktemp("small"), hidden_size=128)
