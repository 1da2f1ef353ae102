"""A folder of masks that becomes an evaluation server's archive."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from mmengine.logging import print_log
from PIL import Image

from rvos_mm.annotated_video import Video
from rvos_mm.evaluation.saved import check_complete, open_predictions
from rvos_mm.files import check_folder_name, whole_or_absent
from rvos_mm.masks.tracks import best_track


class Submission:
    """Takes a test's predictions as a metric does, and saves each video's masks at once.

    Args:
        videos: All that the archive must hold.
        top: The folder inside the archive that the server expects.
    """

    def __init__(self, folder: Path, videos: Sequence[Video], top: str) -> None:
        self.masks = folder / 'masks'
        self.archive = folder / 'submission.zip'
        self.videos = videos
        self.top = top
        for video in videos:
            for name in (video.id, *(each.id for each in video.expressions)):
                check_folder_name(name)

    def has(self, video_id: str) -> bool:
        return (self.masks / video_id).exists()

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, Any]]) -> None:
        for sample in data_samples:
            if not self.has(sample['video_id']):
                self.save(sample)

    def evaluate(self, size: int) -> dict[str, float]:
        return {}

    def save(self, sample: dict[str, Any]) -> None:
        """Decode and write one frame at a time. A video's folder is whole if it is there."""
        predictions = sample['pred_instances']
        with whole_or_absent(self.masks / sample['video_id']) as partial:
            for index, expression in enumerate(sample['expressions']):
                (folder := partial / expression.id).mkdir(parents=True)
                track = best_track(predictions['scores'][index], predictions['masks'][index])
                for name, mask in zip(sample['frame_names'], track, strict=True):
                    Image.fromarray(mask).convert('L').save(folder / f'{name}.png')
        print_log(f'Saved the masks of {sample["video_id"]}.', logger='current')

    def pack(self) -> None:
        """Zip the masks, and name the archive only once it has proved complete and readable."""
        ids = {video.id for video in self.videos}
        with whole_or_absent(self.archive) as partial:
            with ZipFile(partial, 'w') as archive:
                for video_id in sorted(ids):
                    for path in sorted((self.masks / video_id).glob('*/*.png')):
                        archive.write(path, Path(self.top, path.relative_to(self.masks)))
            check_complete(open_predictions(partial, ids), self.videos)
            on_disk = open_predictions(self.masks, ids)
            for video in self.videos:
                assert video.frames is not None
                size = video.frames.size()
                for track in on_disk.tracks(video).values():
                    for key in range(len(video.key_frames)):
                        track.mask(key, size)
