import pytest

import fflib


@pytest.fixture(scope="session")
def model():
    return fflib.pretrained("handwriting")
