"""Results as YouTube-VIS annotations, which labelling tools import together with the frames."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pycocotools import mask as coco_mask
from tqdm import tqdm

from rvos_mm.masks.tracks import Segmentation
from rvos_mm.video import Footage
from rvos_mm.video.finding import video_name
from rvos_mm.video.frames import save_image

ANNOTATIONS, FRAMES = 'annotations.json', 'JPEGImages'


def write_youtube_vis(
    folder: Path, footage: Footage, results: Sequence[Segmentation], progress: bool
) -> None:
    """Each object is one track, in a category that is named after its sentence."""
    file_names, (height, width) = _file_names(footage), footage.size()
    frames = tqdm(footage, 'Writing YouTube-VIS', unit='frame', disable=not progress)
    for frame, file_name in zip(frames, file_names, strict=True):
        save_image(frame.pixels, folder / FRAMES / file_name)
    labels, size = (
        list(dict.fromkeys(each.label for each in results)),
        dict(height=height, width=width),
    )
    content = dict(
        info=dict(description='Masks predicted by rvos_mm'),
        licenses=[],
        videos=[dict(id=1, length=len(footage), file_names=file_names, **size)],
        categories=[
            dict(id=number, name=label, supercategory='object')
            for number, label in enumerate(labels, start=1)
        ],
        annotations=[
            dict(id=number, video_id=1, category_id=labels.index(each.label) + 1, **size)
            | _track(each)
            for number, each in enumerate(results, start=1)
            if each.found.any()
        ],
    )
    (folder / ANNOTATIONS).write_text(json.dumps(content), encoding='utf-8')


def youtube_vis_files(footage: Footage) -> list[str]:
    return [ANNOTATIONS, *(f'{FRAMES}/{name}' for name in _file_names(footage))]


def _file_names(footage: Footage) -> list[str]:
    video = video_name(Path(footage.name))
    return [f'{video}/{footage.frame_name(position)}.jpg' for position in range(len(footage))]


def _track(result: Segmentation) -> dict[str, Any]:
    """The format has null for each frame on which the object is not seen."""
    rles = result.masks.rles
    areas = [int(coco_mask.area(rle)) for rle in rles]
    by_frame = dict(segmentations=rles, bboxes=result.boxes.tolist(), areas=areas)
    return dict(iscrowd=0, length=len(rles), score=result.score) | {
        key: [value if area else None for value, area in zip(values, areas, strict=True)]
        for key, values in by_frame.items()
    }
