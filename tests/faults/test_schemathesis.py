from tests.faults.fuzzing import fuzz
from tests.pictures import pool


def test_no_generated_request_gets_a_5xx_or_an_answer_outside_the_document(setup):
    """The `schemathesis` benchmark makes many more."""
    ended = fuzz(setup, pool(30), examples=5, phases="fuzzing")
    assert ended.returncode == 0, ended.stdout[-8000:] + ended.stderr
