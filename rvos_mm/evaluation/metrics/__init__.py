"""mmengine metrics. Each keeps a few numbers per dataset item, and no masks."""

from .a2d_metric import A2DMetric
from .davis_metric import DAVISMetric
from .dump_predictions import DumpPredictions

__all__ = ['A2DMetric', 'DAVISMetric', 'DumpPredictions']
