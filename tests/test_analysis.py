import json
import re
import sys

import pytest
import torch
from mmengine.config import Config
from PIL import Image
from torch import nn

from rvos_mm.analysis.complexity import complexity_by_part
from rvos_mm.analysis.curves import plot_curves, read_curves
from rvos_mm.cli import main
from rvos_mm.config import load_config
from tests.helpers import build_model, run


def log(folder, records, tail=''):
    (folder := folder / 'vis_data').mkdir(parents=True)
    (folder / 'config.py').touch()
    (folder / 'scalars.json').write_text(''.join(f'{json.dumps(x)}\n' for x in records) + tail)


def test_curves_follow_a_run_across_an_interruption(tmp_path):
    before = [dict(step=step, lr=0.1, loss=9, time=1) for step in (10, 20, 30)]
    log(tmp_path / '20270101_000000', before, tail='{"step": 4')
    after = [
        dict(step=20, base_lr=0.2, lr=0.1, loss=5),
        {'step': 2, 'own/J&F (refined)': 0.5, 'time': 7},
    ]
    log(tmp_path / '20270102_000000', after)
    curves = read_curves(tmp_path)
    assert curves['time'].points == [(10, 1), (20, 1), (30, 1)]
    loss, rate, score = plot_curves({'run': curves}, None).axes
    assert rate.lines[0].get_ydata()[-1] == 0.2
    assert loss.lines[0].get_xydata().tolist() == [[10, 9], [20, 5]]
    assert (score.get_title(), score.get_xlabel()) == ('own/J&F (refined)', 'epoch')


def test_curves_reads_a_real_work_folder(tiny_config_file, tmp_path):
    main(['train', tiny_config_file, '--cfg-options', 'train_cfg.max_epochs=1'])
    command = ['curves', str(tmp_path / 'run'), '--out', str(tmp_path / 'curves.png')]
    with pytest.raises(SystemExit, match=r'No run logged dice.*loss_dice'):
        main([*command, '--keys', 'dice'])
    main(command)
    assert Image.open(tmp_path / 'curves.png').width == 900  # the loss and the rate


def test_the_printed_config_is_a_config(tmp_path, capsys):
    main(['print-config', 'neg_r50_ytvos', '--cfg-options', 'data_root=here'])
    (tmp_path / 'printed.py').write_text(capsys.readouterr().out)
    expected = load_config('neg_r50_ytvos', dict(data_root='here'))
    assert Config.fromfile(tmp_path / 'printed.py').to_dict() == expected.to_dict()


def test_flops_equal_a_count_by_hand_also_inside_attention():
    class Detector(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = nn.ModuleList([nn.Linear(4, 8, bias=False).requires_grad_(False)])
            self.attention = nn.MultiheadAttention(8, 2, batch_first=True)

        def forward_clip(self, frames, texts):
            x = self.layers[0](frames)
            return self.attention(x, x, x, need_weights=False)[0] @ torch.ones(8, 1)

    rows = complexity_by_part(Detector(), torch.ones(1, 5, 4), '')
    assert rows['layers'] == (32, 0, 2 * 5 * 4 * 8)
    assert rows['attention'] == (288, 288, 2 * (4 * 5 * 8 * 8 + 2 * 5 * 5 * 8))
    assert rows['other'] == (0, 0, 2 * 5 * 8)


def test_flops_lists_a_detectors_parts(tiny_config, tiny_config_file, capsys):
    main(['flops', tiny_config_file, '--shape', '2', '64', '64'])
    rows = {
        line.split()[0]: line.split()[1:] for line in capsys.readouterr().out.split('\n') if line
    }
    size = sum(each.numel() for each in build_model(tiny_config).backbone.parameters())
    assert rows['backbone'][:2] == [f'{size:,}'] * 2
    assert 0 < float(rows['backbone'][2]) < float(rows['total'][2])


def test_the_training_benchmark_times_and_profiles_each_way():
    options = [
        '--steps',
        '1',
        '--warm-up',
        '1',
        '--size',
        '64',
        '96',
        '--profile',
        '--ways',
        'plain',
        'fused-optimizer',
    ]
    script = 'tools/analysis_tools/benchmark_training.py'
    output = run(sys.executable, script, 'referformer_tiny_pairs', *options)
    rates = [float(each) for each in re.findall(r'([\d.]+) clips/s', output)]
    ratio = float(re.search(r'Over plain: fused-optimizer ([\d.]+)x', output)[1])
    assert ratio == pytest.approx(rates[1] / rates[0], abs=0.02)
    assert output.count('Self CPU time total') == 2
