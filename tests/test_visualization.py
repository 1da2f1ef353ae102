import re
import shutil
import sys

import numpy as np
import pytest
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from rvos_mm.cli import main
from rvos_mm.cli.runner_options import build_runner
from rvos_mm.visualization.video_overlay import COLORS, VideoOverlay
from tests.helpers import run, saved_metrics


def test_the_report_stands_alone_agrees_with_the_metric_and_escapes_sentences(
    tiny_config_file, tiny_checkpoint, shapes_root, tmp_path
):
    root = shutil.copytree(shapes_root, tmp_path / 'a2d_sentences')
    table = root / 'text_annotations/a2d_annotation.txt'
    table.write_text(table.read_text().replace(',the ', ',<b>a/b</b> "c" '))
    data = 'test_dataloader.dataset'
    options = '--cfg-options', f'{data}.data_root={root}', f'{data}.videos=[test00000,test00001]'
    report = tmp_path / 'report.html'
    main(['test', tiny_config_file, str(tiny_checkpoint), '--report', str(report), *options])

    page = report.read_text()
    assert '<b>a/b' not in page
    assert '&lt;b&gt;a/b&lt;/b&gt; &quot;c&quot;' in page
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {'data:'}
    ious = [float(each) for each in re.findall(r'IoU (\d\.\d\d) ', page)]
    assert ious == sorted(ious)
    assert f'IoU of the {len(ious)} samples' in page  # there are fewer than the page can show
    assert np.mean(ious) == pytest.approx(saved_metrics(tmp_path / 'run')['a2d/mean_iou'], abs=5e-3)


def test_validation_sends_pictures_to_tensorboard(tiny_config, tmp_path):
    tiny_config.val_dataloader = dict(tiny_config.test_dataloader, batch_size=1)
    tiny_config.update(val_evaluator=tiny_config.test_evaluator, val_cfg={})
    tiny_config.visualizer.update(name='board', vis_backends=[dict(type='TensorboardVisBackend')])
    build_runner(tiny_config).train()
    (folder,) = (tmp_path / 'run').glob('*/vis_data')
    events = EventAccumulator(str(folder)).Reload()
    assert [len(events.Images(tag)) for tag in events.Tags()['images']] == [2] * 4


def test_the_overlay_tints_only_the_mask():
    frame, mask = np.full((300, 400, 3), 100, np.uint8), np.zeros((300, 400), bool)
    mask[150:250, 200:300] = True
    picture = VideoOverlay(['a very long sentence ' * 50], 300, 400).draw(frame, [mask])
    assert picture[200, 250].tolist() == [round(60 + 0.4 * value) for value in COLORS[0]]
    assert (picture[100:, :190] == 100).all()
    assert (picture[:40] != 100).any()
    assert (frame == 100).all()


def test_the_tools_draw_the_feed_and_the_candidates(tiny_config_file, tiny_checkpoint, tmp_path):
    tools = 'tools/analysis_tools'
    run(sys.executable, f'{tools}/browse_dataset.py', tiny_config_file, '--out', tmp_path / 'fed')
    assert len(list((tmp_path / 'fed').glob('*.png'))) == 6
    output = run(sys.executable, f'{tools}/show_candidates.py', tiny_config_file, tiny_checkpoint)
    assert 0 < float(re.search(r'two queries: (\S+)', output)[1]) <= 1
    (picture,) = (tmp_path / 'run/candidates').iterdir()
    assert Image.open(picture).width > 1900
