import pytest

from tests.faults.setups import running_setup
from tests.services import as_variables


@pytest.fixture(scope="session")
def variables(tiny_encoder, tmp_path_factory):
    return {
        "FEWLABELS_ENCODER": str(tiny_encoder),
        "FEWLABELS_CACHE_DIR": str(tmp_path_factory.getbasetemp() / "cache"),
        "FEWLABELS_WORKER_TIMEOUT_SECONDS": "6",
        "FEWLABELS_TRUSTED_PROXIES": "127.0.0.1",
        "HF_HUB_OFFLINE": "1",
    }


@pytest.fixture(scope="package")
def one_machine(variables, tmp_path_factory):
    with running_setup("one-machine", tmp_path_factory.mktemp("one-machine"), variables) as setup:
        yield setup


@pytest.fixture(scope="package")
def production(variables, s3, tmp_path_factory):
    """With its files in S3. The full disk's test has them in a shared folder."""
    with running_setup(
        "production", tmp_path_factory.mktemp("production"), variables | as_variables(s3.settings())
    ) as setup:
        yield setup


@pytest.fixture(params=["one_machine", "production"])
def setup(request):
    return request.getfixturevalue(request.param)
