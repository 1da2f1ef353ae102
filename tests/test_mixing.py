"""The examples of docs/configs_and_mixing.md, run from another folder."""

import json
import re
import sys

import numpy as np
import pytest
from PIL import Image

from rvos_mm.apis import MaskTrack, Segmentation
from rvos_mm.cli import main
from rvos_mm.config import load_config
from rvos_mm.prediction import PredictOptions
from rvos_mm.registry import TASK_UTILS, build_part
from tests.helpers import REPOSITORY, run

PAGE = (REPOSITORY / 'docs/configs_and_mixing.md').read_text()
EXAMPLES = dict(re.findall(r'```python\n# (\w+)\.py\n(.*?)```', PAGE, re.DOTALL))
OF_OUR_MODELS = [
    name for name, code in EXAMPLES.items() if "_base_ = 'rvos_mm::" in code and name != 'own_step'
]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    for name, code in EXAMPLES.items():
        (tmp_path / f'{name}.py').write_text(code)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


def logged(work_dir):
    (path,) = work_dir.glob('*/vis_data/scalars.json')
    return json.loads(path.read_text().splitlines()[0])


@pytest.mark.parametrize('name', OF_OUR_MODELS)
def test_an_example_trains(name, shapes_root, tiny_language_model, tmp_path, monkeypatch):
    monkeypatch.setenv('RVOS_DATA', str(shapes_root.parent))
    options = {
        'train_cfg.max_epochs': 1,
        'train_dataloader.num_workers': 0,
        'train_dataloader.dataset.indices': 2,
        'train_dataloader.dataset.num_frames': 2,
        f'train_dataloader.dataset.pipeline.{3 if "referformer" in name else 1}.short_side': 64,
        'train_dataloader.batch_size': 2,
        'auto_scale_lr.base_batch_size': 2,
        **dict.fromkeys(['val_cfg', 'val_dataloader', 'val_evaluator', 'default_hooks.checkpoint']),
        'model.backbone.pretrained': None,
    }
    if name != 'other_encoders':
        options['model.text_encoder.name'] = tiny_language_model
    main(['train', f'{name}.py', '--cfg-options', *(f'{k}={v}' for k, v in options.items())])
    losses = logged(tmp_path / 'work_dirs' / name)
    assert 0 < losses['grad_norm'] < float('inf')
    assert ('loss_diversity' in losses) == bool(re.search('ftea_|Diversity', EXAMPLES[name]))
    assert (losses.get('d0.loss_area', 0) > 0) == (name == 'added_loss')


def test_the_example_post_processor_fills_holes():
    (step,) = PredictOptions.of(load_config('own_step.py').model.test_cfg).postprocessors
    ring = np.pad(np.pad([[False]], 1, constant_values=True), 1)
    objects = [Segmentation('a ring', MaskTrack.of([ring]), np.ones(1))]
    (filled,) = build_part(TASK_UTILS, step)(objects, None, False)
    assert filled.masks[0].sum() == 9


def test_mmdets_runner_trains_with_one_of_our_parts(tmp_path):
    (folder := tmp_path / 'data/coco/train2017').mkdir(parents=True)
    Image.new('RGB', (64, 64), 'red').save(folder / '1.jpg')
    box = dict(id=1, image_id=1, category_id=1, bbox=[8, 8, 30, 30], area=900)
    image = dict(id=1, file_name='1.jpg', height=64, width=64)
    coco = dict(images=[image], annotations=[box], categories=[dict(id=1, name='person')])
    (tmp_path / 'data/coco/one.json').write_text(json.dumps(coco))
    options = [
        *('train_cfg.max_epochs=1', 'model.backbone.init_cfg=None'),
        *('train_dataloader.dataset.ann_file=one.json', 'default_hooks.checkpoint=None'),
        *(f'val_{part}=None' for part in ('cfg', 'dataloader', 'evaluator')),
    ]
    command = '-m', 'rvos_mm', 'train', 'detr_with_stacked_ffn.py', '--cfg-options', *options
    run(sys.executable, *command, cwd=tmp_path, PYTHONPATH=str(REPOSITORY))
    work_dir = tmp_path / 'work_dirs/detr_with_stacked_ffn'
    assert logged(work_dir)['loss_bbox'] > 0
    assert (
        'backbone.layer4.0.stacked_ffn.expand.weight' in next(work_dir.glob('*/*.log')).read_text()
    )


def test_importing_and_using_the_package_leaves_an_mmdet_model_alone(tiny_config_file):
    script = f"""
import runpy, sys, torch
from pathlib import Path
runpy.run_path('{REPOSITORY}/rvos_mm/compat/mmcv_ops.py')['install_stand_in']()
import mmdet
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmdet.utils import register_all_modules
from mmengine import Config

def outputs():
    register_all_modules()
    torch.manual_seed(0)
    file = Path(mmdet.__file__).parent / '.mim/configs/detr/detr_r18_8xb2-500e_coco.py'
    model = MODELS.build(Config.fromfile(file).model).train()
    sample = DetDataSample(metainfo=dict(batch_input_shape=(64, 64), img_shape=(60, 64)))
    return model(torch.randn(1, 3, 64, 64), [sample])

before = outputs()
assert 'rvos_mm' not in sys.modules
import rvos_mm.apis, rvos_mm.engine
rvos_mm.apis.init_model({tiny_config_file!r})
torch.testing.assert_close(outputs(), before, rtol=0, atol=0)
"""
    run(sys.executable, '-c', script)
