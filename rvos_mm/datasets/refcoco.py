"""RefCOCO, RefCOCO+ (Yu et al., ECCV 2016) and RefCOCOg (Mao et al., CVPR 2016)."""

import pickle
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from pycocotools import mask as coco_mask

from rvos_mm.errors import DataError, check_choice
from rvos_mm.registry import DATASETS
from rvos_mm.structures import Expression

from .base import Item, ReferringDataset
from .clip import Clip, visibility
from .media import read_frames
from .text_files import expecting, read_json

SPLIT_BY = {'refcoco': 'unc', 'refcoco+': 'unc', 'refcocog': 'umd'}


@DATASETS.register_module()
class RefCOCODataset(ReferringDataset):
    """Each image is a clip of one frame, with the objects that its sentences describe.

    Args:
        name: 'refcoco', 'refcoco+' or 'refcocog', a folder under ``data_root``.
        **kwargs: See :class:`ReferringDataset`. The splits are 'train', 'val', and 'testA' and
            'testB', or for RefCOCOg 'test'.
    """

    def __init__(self, name: str, **kwargs: Any) -> None:
        check_choice('name', name, tuple(SPLIT_BY))
        self.name = name
        super().__init__(**kwargs)

    def list_items(self) -> Iterator[Item]:
        images_dir = self.locate('train2014', 'images/mscoco/images/train2014')
        instances_path = self.locate(f'{self.name}/instances.json')
        with expecting(instances_path, "COCO's images and annotations"):
            instances = read_json(instances_path)
            file_names = {each['id']: each['file_name'] for each in instances['images']}
            outlines = {each['id']: each['segmentation'] for each in instances['annotations']}

        refs_path = self.locate(f'{self.name}/refs({SPLIT_BY[self.name]}).p')
        expressions: dict[str, list[Expression]] = defaultdict(list)
        objects: dict[str, dict[int, Any]] = defaultdict(dict)
        with expecting(refs_path, f'references to the objects in {instances_path.name}'):
            for ref in _read_plain_pickle(refs_path):
                if ref['split'] == self.split:
                    image, object_id = file_names[ref['image_id']], ref['ann_id']
                    objects[image][object_id] = outlines[object_id]
                    expressions[image] += [
                        Expression(str(each['sent_id']), each['sent'], (object_id,))
                        for each in ref['sentences']
                    ]

        on_disk = {path.name for path in images_dir.iterdir()}
        for image in self.select_videos(list(expressions)):
            if image not in on_disk:
                raise DataError(f'The image {images_dir / image} is missing.')
            if empty := [each.id for each in expressions[image] if not each.text.strip()]:
                raise DataError(f'{refs_path}: the sentence {empty[0]} is empty.')
            contents = dict(objects=objects[image], expressions=expressions[image])
            yield dict(video_id=Path(image).stem, path=str(images_dir / image), **contents)

    def read_clip(self, item: Item) -> Clip:
        frames = read_frames([Path(item['path'])])
        height, width = frames.shape[1:3]
        masks = np.stack([_rasterise(each, height, width) for each in item['objects'].values()])
        return Clip(
            video_id=item['video_id'],
            frames=frames,
            key_frames=[0],
            frame_names=['0'],
            expressions=item['expressions'],
            object_ids=list(item['objects']),
            masks=masks[:, None],
            visible=visibility(masks[:, None]),
            ori_shape=(height, width),
        )


def _rasterise(outline: Any, height: int, width: int) -> np.ndarray:
    """(H, W) bool from polygons, or from an RLE whose counts are a list or a string."""
    if isinstance(outline, list):
        outline = coco_mask.merge(coco_mask.frPyObjects(outline, height, width))
    elif isinstance(outline['counts'], list):
        outline = coco_mask.frPyObjects(outline, height, width)
    return coco_mask.decode(outline).astype(bool)


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f'it holds {module}.{name}, and loading that could run code')


def _read_plain_pickle(path: Path) -> Any:
    try:
        with path.open('rb') as file:
            return _PlainUnpickler(file, encoding='latin-1').load()  # written by Python 2
    except (pickle.UnpicklingError, EOFError) as error:
        raise DataError(f'{path} is refused: {error}.') from error
