"""Children of mmengine's registries, under the scope ``rvos_mm``.

mmengine warns whenever the default scope lacks a child for something it builds, so the kinds to
which we add nothing have one too.
"""

import re
from collections.abc import Mapping
from inspect import Parameter, signature
from typing import Any

from mmengine import registry as root
from mmengine.registry import Registry

import rvos_mm.compat  # noqa: F401
from rvos_mm.errors import ConfigError

SCOPE = 'rvos_mm'


def _child(parent: Registry, *locations: str) -> Registry:
    return Registry(parent.name, parent=parent, scope=SCOPE, locations=list(locations))


MODELS = _child(root.MODELS, 'rvos_mm.models')
TASK_UTILS = _child(root.TASK_UTILS, 'rvos_mm.models', 'rvos_mm.postprocessing')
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


def build_part(registry: Registry, config: Mapping[str, Any], **offered: Any) -> Any:
    """Build a part of one of our objects, looking up bare type names in our scope.

    ``registry.build`` alone searches the *default* scope, which is another project's when our
    object is used in that project's config.

    Args:
        **offered: Defaults, of which the part gets those that its constructor takes.
    """
    config = {'_scope_': SCOPE, **config}
    if 'type' not in config:
        raise ConfigError(f'A part needs a type, but its config has only {sorted(config)[1:]}.')
    with registry.switch_scope_and_registry(config['_scope_']) as scoped:
        kind = scoped.get(name) if isinstance(name := config['type'], str) else name
    if kind is None:
        raise ConfigError(
            f'There is no {registry.name} named {name!r}. Give a part of another project with its '
            "scope, as in 'mmdet.ResNet', and list a module of your own in custom_imports."
        )
    taken = {key: value for key, value in offered.items() if key in constructor_arguments(kind)}
    try:
        return registry.build({**taken, **config})
    except TypeError as error:
        if misfit := re.search(r'__init__\(\) ((got an unexpected|missing) .*)', str(error)):
            raise ConfigError(
                f'The config of {kind.__name__} does not fit it: {misfit[1]}. To replace a part '
                'by one of another type, add _delete_=True, which drops the inherited settings.'
            ) from error
        raise


def constructor_arguments(kind: Any) -> dict[str, Parameter]:
    """The named arguments of a class, with those of the bases to which it passes ``**kwargs``."""
    arguments: dict[str, Parameter] = {}
    for base in getattr(kind, '__mro__', ()):
        if '__init__' in vars(base):
            _, *own = signature(base.__init__).parameters.values()
            named = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
            arguments = {each.name: each for each in own if each.kind in named} | arguments
            if all(each.kind != Parameter.VAR_KEYWORD for each in own):
                break
    return arguments
