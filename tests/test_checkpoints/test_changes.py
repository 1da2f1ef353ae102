import sys

import pytest

from rvos_mm.checkpoints import config_changes

SWIN_T = dict(embed_dims=96, depths=(2, 2, 6, 2), num_heads=(3, 6, 12, 24))


@pytest.mark.parametrize(
    ('then', 'now'),
    [
        (dict(type='KernelHead'), dict(type='rvos_mm.KernelHead', kernel_dims=8)),
        (dict(type='KernelHead', _scope_='rvos_mm', num_layers=2), dict(type='KernelHead')),
        (dict(type='VideoSwin', arch='tiny'), dict(type='VideoSwin', arch=SWIN_T, mlp_ratio=4)),
        (dict(type='ResNet', _scope_='mmdet'), dict(type='mmdet.ResNet', strides=[1, 2, 2, 2])),
        ([dict(type='FlipClip')], [dict(type='FlipClip', prob=0.5)]),
        (dict(type='AdamW'), dict(type='AdamW', betas=(0.9, 0.999))),
        (dict(), dict(val_cfg=None)),
    ],
)
def test_a_default_that_is_spelt_out_is_no_change(then, now):
    assert config_changes(then, now) == config_changes(now, then) == []


def test_each_change_is_named_by_its_dotted_key():
    then = dict(
        head=dict(type='KernelHead'),
        decoder=dict(type='FPNMaskDecoder', embed_dims=8),
        schedule=[dict(type='MultiStepLR', milestones=[3, 5], verbose=True)],
    )
    now = dict(
        head=dict(type='KernelHead', num_layers=3),
        decoder=dict(type='StackedMaskDecoder'),
        schedule=[dict(type='MultiStepLR', milestones=[3, 6])],
    )
    assert list(map(str, config_changes(then, now, 'run', ignored=['verbose']))) == [
        'run.head.num_layers was 2 and is now 3',
        'run.decoder.type was FPNMaskDecoder and is now StackedMaskDecoder',
        'run.schedule.0.milestones was [3, 5] and is now [3, 6]',
    ]


def test_a_module_that_only_the_stored_config_names_is_not_imported():
    assert config_changes(dict(type='this.Zen'), dict(type='KernelHead'))
    assert 'this' not in sys.modules
