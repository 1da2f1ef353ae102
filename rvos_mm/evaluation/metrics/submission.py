"""The archive that Ref-YouTube-VOS' server scores."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from mmengine.logging import MMLogger
from PIL import Image

from rvos_mm.registry import METRICS

from .base import SampleMetric
from .sample_masks import Sample, predicted_track


@METRICS.register_module()
class YouTubeVOSSubmission(SampleMetric):
    """Write ``submission.zip`` beside the run's log, with one PNG per expression and frame."""

    default_prefix = 'submission'

    def reduce_sample(self, sample: Sample) -> dict[str, bytes]:
        files = {}
        for index, expression in enumerate(sample['expressions']):
            folder = f'Annotations/{sample["video_id"]}/{expression.id}'
            for name, mask in zip(
                sample['frame_names'], predicted_track(sample, index), strict=True
            ):
                Image.fromarray(mask).convert('L').save(png := BytesIO(), 'PNG')
                files[f'{folder}/{name}.png'] = png.getvalue()
        return files

    def summarise(self, reduced: Sequence[dict[str, bytes]]) -> dict[str, Any]:
        logger = MMLogger.get_current_instance()
        path = Path(logger.log_file or '.').parent / 'submission.zip'
        with ZipFile(path, 'x') as archive:
            for files in reduced:
                for name, content in files.items():
                    archive.writestr(name, content)
        logger.info(f'Wrote {path}')
        return {'masks': sum(map(len, reduced))}
