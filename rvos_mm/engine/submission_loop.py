"""Testing on a split whose masks are not public."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import torch
from mmengine.dist import barrier, get_dist_info, is_main_process
from mmengine.model import is_model_wrapper
from mmengine.runner import TestLoop
from mmengine.runner.amp import autocast
from PIL import Image
from torch.utils.data import DataLoader

from rvos_mm.checkpoints.own_format import config_as_data
from rvos_mm.checkpoints.published import weights_digest
from rvos_mm.errors import ConfigError, DataError
from rvos_mm.evaluation.metrics.sample_masks import predicted_track
from rvos_mm.evaluation.saved import check_complete, open_predictions
from rvos_mm.readers import Video
from rvos_mm.registry import LOOPS
from rvos_mm.structures import RVOSDataSample

from .overlay_hook import OverlayHook
from .report_hook import ReportHook


@LOOPS.register_module()
class ScoreOrSubmitLoop(TestLoop):
    """Score a split that has masks. For one without, write the server's archive.

    Each video is saved as it is done, in a folder named after the weights and the settings. So a
    second run goes on where the first stopped, and never meets another model's masks.
    """

    def run(self) -> dict[str, Any]:
        dataset = self.dataloader.dataset
        if all(video.masks for video in dataset.videos):
            return super().run()
        items = [dataset.get_data_info(index) for index in range(len(dataset))]
        videos = [dataset.videos[item['video_number']] for item in items]
        if len({video.id for video in videos}) < len(videos):
            raise ConfigError('A submission needs num_frames=None and expressions_per_item=None.')
        model = (
            self.runner.model.module if is_model_wrapper(self.runner.model) else self.runner.model
        )
        settings = self._settings(model)
        name = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:12]
        folder = Path(self.runner.work_dir, f'submission_{name}')

        pending = [
            i for i, video in enumerate(videos) if not (folder / 'masks' / video.id).exists()
        ]
        barrier()  # all ranks must see the same list
        self.runner.logger.info(
            f'This split has no masks, so there is no score. {len(videos) - len(pending)} of its '
            f'{len(videos)} videos are done already, in {folder}.'
        )
        self._predict(pending, folder)
        barrier()
        caveats = sorted({each for item in items for each in model.caveats(item['expressions'])})
        result = dict(submission=str(folder / 'submission.zip'), caveats=caveats)
        if is_main_process():
            _pack(folder, videos, dataset.BENCHMARK.SUBMISSION_FOLDER)
            (folder / 'about.json').write_text(json.dumps(result | settings, indent=2))
            self.runner.logger.info(f'Wrote and checked {result["submission"]} {caveats or ""}')
        return result

    def _settings(self, model: torch.nn.Module) -> dict[str, Any]:
        """All that decides the masks."""
        dataset, config = self.dataloader.dataset, self.runner.cfg
        expressions = [dataset.get_data_info(i)['expressions'] for i in range(len(dataset))]
        return config_as_data(
            dict(
                weights=weights_digest(model.state_dict().values()),
                items=hashlib.sha256(repr(expressions).encode()).hexdigest(),
                model=config.model,
                dataset=config.test_dataloader.dataset,
                fp16=self.fp16,
            )
        )

    @torch.no_grad()
    def _predict(self, indices: Sequence[int], folder: Path) -> None:
        rank, world_size = get_dist_info()
        mine, usual = indices[rank::world_size], self.dataloader
        loader = DataLoader(
            usual.dataset, sampler=mine, num_workers=usual.num_workers, collate_fn=usual.collate_fn
        )
        self.runner.model.eval()
        for number, batch in enumerate(loader):
            with autocast(enabled=self.fp16):
                outputs = self.runner.model.test_step(batch)
            _save_masks(outputs[0], folder)
            self._show(number, batch, outputs)
            self.runner.logger.info(
                f'Saved video {number + 1} of {len(mine)}: {outputs[0].video_id}'
            )

    def _show(self, number: int, batch: Any, outputs: Sequence[RVOSDataSample]) -> None:
        """The other hooks expect the timing and the scores of a test loop."""
        for hook in self.runner.hooks:
            if isinstance(hook, OverlayHook | ReportHook):
                hook.after_test_iter(self.runner, number, batch, outputs)


def _save_masks(sample: RVOSDataSample, folder: Path) -> None:
    """Write elsewhere first, so that a video's folder is whole if it is there."""
    for name in (sample.video_id, *(each.id for each in sample.expressions)):
        if Path(name).name != name or name in ('', '..'):
            raise DataError(f'The id {name!r} cannot be the name of a folder.')
    shutil.rmtree(partial := folder / 'partial' / sample.video_id, ignore_errors=True)
    fields = sample.to_dict()
    for index, expression in enumerate(sample.expressions):
        (partial / expression.id).mkdir(parents=True)
        for name, mask in zip(sample.frame_names, predicted_track(fields, index), strict=True):
            Image.fromarray(mask).convert('L').save(partial / expression.id / f'{name}.png')
    (folder / 'masks').mkdir(exist_ok=True)
    partial.rename(folder / 'masks' / sample.video_id)


def _pack(folder: Path, videos: Sequence[Video], top: str) -> None:
    """Zip the masks, and name the archive only once it has proved complete and readable."""
    masks, partial = folder / 'masks', folder / 'submission.partial'
    with ZipFile(partial, 'w') as archive:
        for path in sorted(masks.glob('*/*/*.png')):
            archive.write(path, Path(top, path.relative_to(masks)))
    check_complete(open_predictions(partial, {video.id for video in videos}), videos)
    on_disk = open_predictions(masks, {video.id for video in videos})
    for video in videos:
        assert video.frames is not None
        size = video.frames.size()
        for keys in on_disk.keys_of(video).values():
            for key in keys:
                on_disk.entries[key].mask(size)
    partial.replace(folder / 'submission.zip')
