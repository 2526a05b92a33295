"""The Spark folder's inner modules need no Spark, so they are tested here, without running its `__init__`."""

import importlib.util
import sys

SPARK = importlib.util.find_spec("quantab.integrations.spark")
sys.modules.setdefault(SPARK.name, importlib.util.module_from_spec(SPARK))
