"""Children of mmengine's registries, under the scope ``rvos_mm``.

mmengine warns whenever the default scope lacks a child for something it builds, so the kinds to
which we add nothing have one too.
"""

from collections.abc import Mapping
from typing import Any

from mmengine import registry as root
from mmengine.registry import Registry

import rvos_mm.compat  # noqa: F401

SCOPE = 'rvos_mm'


def _child(parent: Registry, *locations: str) -> Registry:
    return Registry(parent.name, parent=parent, scope=SCOPE, locations=list(locations))


MODELS = _child(root.MODELS, 'rvos_mm.models')
TASK_UTILS = _child(root.TASK_UTILS, 'rvos_mm.models')
DATASETS = _child(root.DATASETS, 'rvos_mm.datasets')
TRANSFORMS = _child(root.TRANSFORMS, 'rvos_mm.datasets')
DATA_SAMPLERS = _child(root.DATA_SAMPLERS, 'rvos_mm.datasets')
METRICS = _child(root.METRICS, 'rvos_mm.evaluation.metrics')
HOOKS = _child(root.HOOKS, 'rvos_mm.engine')
VISUALIZERS = _child(root.VISUALIZERS, 'rvos_mm.visualization')
WEIGHT_INITIALIZERS = _child(root.WEIGHT_INITIALIZERS, 'rvos_mm.checkpoints')
LOOPS = _child(root.LOOPS, 'rvos_mm.engine')
RUNNERS = _child(root.RUNNERS, 'rvos_mm.engine')
OPTIM_WRAPPER_CONSTRUCTORS = _child(root.OPTIM_WRAPPER_CONSTRUCTORS, 'rvos_mm.engine')

EVALUATOR = _child(root.EVALUATOR)
LOG_PROCESSORS = _child(root.LOG_PROCESSORS)
MODEL_WRAPPERS = _child(root.MODEL_WRAPPERS)
OPTIMIZERS = _child(root.OPTIMIZERS)
OPTIM_WRAPPERS = _child(root.OPTIM_WRAPPERS)
PARAM_SCHEDULERS = _child(root.PARAM_SCHEDULERS)
RUNNER_CONSTRUCTORS = _child(root.RUNNER_CONSTRUCTORS)
VISBACKENDS = _child(root.VISBACKENDS)


def build_part(registry: Registry, config: Mapping[str, Any], **defaults: Any) -> Any:
    """Build a part of one of our objects, looking up bare type names in our scope.

    ``registry.build`` alone searches the *default* scope, which is another project's when our
    object is used in that project's config.
    """
    return registry.build({'_scope_': SCOPE, **defaults, **config})
