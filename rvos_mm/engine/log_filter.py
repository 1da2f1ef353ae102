"""Keeping mmengine's routine messages out of the log, unless ``log_level`` is 'DEBUG'."""

import logging

_ROUTINE = (
    'paramwise_options -- ',  # GroupingConstructor sums them up
    'Config:\n',  # it is saved beside the log
    'Hooks will be executed in the following order',
    'Distributed training is not used',
    'Exp name: ',
    '"FileClient" will be deprecated',
    '"HardDiskBackend" is the alias',
)


def matters(record: logging.LogRecord) -> bool:
    return not str(record.msg).startswith(_ROUTINE)
