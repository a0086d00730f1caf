import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support import DATA

# No deadline: the first example of a run may have to compile a kernel.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


@pytest.fixture(scope="session")
def data():
    """The corpus, annotation and assemblies, which are kept outside the repository."""
    if not DATA.is_dir():
        pytest.skip(f"needs the reference data in {DATA} (or set LNCSIFT_DATA)")
    return DATA
