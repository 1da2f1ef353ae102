import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

from rvos_mm.datasets import RefCOCODataset, RefCOCOgDataset, RefCOCOPlusDataset
from rvos_mm.datasets.moving_shapes import COLORS
from rvos_mm.errors import DataError
from tests.helpers import damage


@pytest.fixture
def root(generated_data, tmp_path):
    return shutil.copytree(generated_data / 'coco', tmp_path / 'coco')


@pytest.mark.parametrize('kind', [RefCOCODataset, RefCOCOPlusDataset, RefCOCOgDataset])
def test_sentences_name_the_colour_under_their_masks(root, kind):
    dataset = kind(data_root=root, split='val', expressions_per_item=1)
    assert len(dataset) == 2
    for clip in (dataset[0], dataset[1]):
        (expression,) = clip.expressions
        mask = clip.masks[clip.object_ids.index(*expression.object_ids)]
        color = np.median(clip.frames[mask], axis=0)
        assert color == pytest.approx(COLORS[expression.text.split()[1]], abs=25)


def test_polygons_are_united_and_plain_runs_decoded(root):
    instances = json.loads((path := root / 'refcoco/instances.json').read_text())
    first, second = instances['annotations'][:2]
    first['segmentation'] = [[0, 0, 4, 0, 4, 4, 0, 4], [10, 10, 12, 10, 12, 12, 10, 12]]
    second['segmentation'] = dict(size=[64, 64], counts=[64, 64, 62 * 64])
    path.write_text(json.dumps(instances))
    polygons, runs = RefCOCODataset(data_root=root, split='train')[0].masks[:, 0]
    assert polygons.sum() == 20 and polygons[:4, :4].all()
    assert runs.sum() == 64 and runs[:, 1].all()


@pytest.mark.parametrize(
    ('path', 'content', 'message'),
    [
        ('refcoco/refs(unc).p', pickle.dumps([Path('x')], 0).decode(), 'could run code'),
        ('refcoco/refs(unc).p', '', r'refs\(unc\).p is refused'),
        ('train2014/COCO_train2014_000000000000.jpg', None, '000.jpg is missing'),
        ('refcoco/instances.json', '{"images": [], "annotations": []}', 'should hold references'),
    ],
)
def test_bad_data_is_named(root, path, content, message):
    damage(root / path, content)
    with pytest.raises(DataError, match=message):
        RefCOCODataset(data_root=root, split='train')
