from tests.ml.encoders.conftest import one_thread

__all__ = ["one_thread"]
