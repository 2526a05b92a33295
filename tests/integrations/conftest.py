import gc
import importlib.util
import sys

import pytest

# The Spark folder's inner modules need no Spark, so they are tested here, without running its `__init__`.
SPARK = importlib.util.find_spec("quantab.integrations.spark")
sys.modules.setdefault(SPARK.name, importlib.util.module_from_spec(SPARK))


@pytest.fixture(autouse=True)
def quick_collections():
    """River's checks run the garbage collector, which would walk all that the other tests have imported."""
    gc.freeze()
    yield
    gc.unfreeze()
