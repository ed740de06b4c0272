from unittest.mock import patch

import pytest

from ptcm_scale.methods import registry


@pytest.fixture
def register():
    """Registers a method until the end of the test."""
    with patch.dict(registry.METHODS):
        yield registry.register
