"""RefCOCO, RefCOCO+ (Yu et al., ECCV 2016) and RefCOCOg (Mao et al., CVPR 2016)."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from rvos_mm.errors import DataError
from rvos_mm.expressions import Expression
from rvos_mm.masks.sources import Outlines
from rvos_mm.video import ImageFiles

from .base import Benchmark, Counts, Video
from .single_frames import SINGLE_FRAME_PROTOCOLS
from .text_files import expecting, image_size_in, read_json, read_plain_pickle


def _sentences(**splits: int) -> dict[str, Counts]:
    return {split: Counts(None, count) for split, count in splits.items()}


class RefCOCO(Benchmark):
    """Each image is a video of one frame, with the objects that its sentences describe."""

    FOLDERS = ('coco',)
    PUBLISHED: ClassVar[Mapping[str, Counts]] = _sentences(
        val=10834, testA=5657, testB=5095, train=120624
    )
    PROTOCOLS = SINGLE_FRAME_PROTOCOLS
    REFS = 'refcoco/refs(unc).p'

    def read_index(self) -> list[str]:
        refs_path = self.locate(self.REFS)
        self.instances_path = refs_path.with_name('instances.json')
        with expecting(self.instances_path, "COCO's images and annotations"):
            instances = read_json(self.instances_path)
            images = {
                e['id']: (e['file_name'], (e['height'], e['width'])) for e in instances['images']
            }
            outlines = {each['id']: each['segmentation'] for each in instances['annotations']}

        self.images = {}
        self.expressions: dict[str, list[Expression]] = defaultdict(list)
        self.objects: dict[str, dict[int, Any]] = defaultdict(dict)
        with expecting(refs_path, f'references to the objects in {self.instances_path.name}'):
            for ref in read_plain_pickle(refs_path):
                if ref['split'] == self.split:
                    image, object_id = images[ref['image_id']], ref['ann_id']
                    self.images[name := image[0].rpartition('.')[0]] = image
                    self.objects[name][object_id] = [outlines[object_id]]
                    self.expressions[name] += [
                        Expression(str(each['sent_id']), each['sent'], (object_id,))
                        for each in ref['sentences']
                    ]
        if self.with_frames:
            self.images_dir = self.locate('train2014', 'images/mscoco/images/train2014')
        return list(self.images)

    def find(self, video_id: str) -> Iterator[Video]:
        file_name, size = self.images[video_id]
        frames = masks = None
        if self.with_frames:
            if not (path := self.images_dir / file_name).is_file():
                raise DataError(f'The image {path} is missing.')
            frames = ImageFiles([str(path)])
        if self.with_masks:
            size = image_size_in(size, self.instances_path)
            masks = Outlines(self.objects[video_id], size, str(self.instances_path))
        yield Video(video_id, frames, [0], ['0'], self.expressions[video_id], masks)


class RefCOCOPlus(RefCOCO):
    PUBLISHED: ClassVar[Mapping[str, Counts]] = _sentences(
        val=10758, testA=5726, testB=4889, train=120191
    )
    REFS = 'refcoco+/refs(unc).p'


class RefCOCOg(RefCOCO):
    PUBLISHED: ClassVar[Mapping[str, Counts]] = _sentences(val=4896, test=9602, train=80512)
    REFS = 'refcocog/refs(umd).p'
