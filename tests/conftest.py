import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real ScanNet rooms and annotation files."""
    folder = os.environ.get("COT3DREF_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("COT3DREF_DATA does not name a folder")
    return Path(folder)
