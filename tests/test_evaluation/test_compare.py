"""``rvos-mm compare``."""

import csv
import json
import shutil

import numpy as np
import pytest
from PIL import Image
from scipy.stats import bootstrap

from rvos_mm.cli import main
from rvos_mm.evaluation.comparison import Comparison
from rvos_mm.evaluation.saved import Report
from tests.formats import labels_of, rle, videos_of


def report_of(scores, protocol='own-object', **changes):
    """``scores`` is (videos, expressions), and serves as both J and F."""
    about = dict(protocol=protocol, annotator=0, sentence='a', size=0.1, frames=2) | changes
    rows = [
        dict(video=f'v{video:02}', target=f'expression {id_}', J=score, F=score, **about)
        for (video, id_), score in np.ndenumerate(np.array(scores, dtype=float))
    ]
    return Report('custom', 'val', {protocol: dict.fromkeys(['J&F', 'J'], np.mean(scores))}, rows)


@pytest.fixture
def compare(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(*arguments, **reports):
        for name, report in reports.items():
            report.write_json(tmp_path / f'{name}.json')
        main(['compare', *map(str, arguments)])
        return capsys.readouterr().out

    return command


def test_the_interval_is_a_paired_bootstrap_over_whole_videos():
    random = np.random.default_rng(1)
    first = random.random((30, 4)) * 0.7
    second = first + random.normal(0.1, 0.05, (30, 1))
    models = dict(
        a=dict(a=report_of(first)), b=dict(b=report_of(second - 0.02), c=report_of(second + 0.02))
    )
    value, interval = Comparison(models).difference('b', 'a', 'J&F')
    gains = (second - first).mean(axis=1)
    expected = bootstrap([gains], np.mean, method='percentile', rng=5).confidence_interval
    assert value == pytest.approx(gains.mean())
    assert interval == pytest.approx(expected, abs=1e-3)


def test_seeds_give_a_mean_and_a_spread_in_every_format(compare):
    runs = dict(
        a=report_of([[0.5], [0.5]]), b=report_of([[0.5], [0.7]]), c=report_of([[0.7], [0.9]])
    )
    command = [
        'custom',
        'a.json',
        '@my_1|%=b.json',
        '@my_1|%=c.json',
        '--metrics',
        'J&F',
        '--format',
    ]
    lines = [' '.join(line.split()) for line in compare(*command, 'text', **runs).splitlines()]
    assert {'a.json 1 50.0', '@my_1|% 2 70.0 ± 14.1'} < set(lines)
    assert lines[-1] == '@my_1|% - a.json +20.0 [+10.0, +30.0]'
    assert '| @my_1\\|% | 2 | 70.0 ± 14.1 |' in compare(*command, 'markdown')
    assert '| 2 | 70.0 (60.0 to 80.0) |' in compare(*command, 'markdown', '--ranges')
    latex = compare(*command, 'latex')
    assert r'Model & Runs & J\&F \\' in latex
    assert r'@my\_1\textbar{}\% & 2 & 70.0 $\pm$ 14.1 \\' in latex
    _, seeds, difference = csv.DictReader(compare(*command, 'csv').splitlines())
    assert (seeds['model'], float(seeds['std'])) == ("'@my_1|%", pytest.approx(0.02**0.5))
    assert [float(difference[each]) for each in ('low', 'value', 'high')] == pytest.approx(
        [0.1, 0.2, 0.3]
    )


@pytest.mark.parametrize(
    ('other', 'message'),
    [
        (report_of([[1]]), 'cover different samples: 2 and 1. Only a.json has v01'),
        (report_of([[1], [1]], 'unsupervised'), "b.json was not scored under 'own-object'"),
        (report_of([[1], [1]], size=0.2), 'different true masks'),
        (Report('mevis', 'valid_u', {'own-object': {}}, []), 'holds scores on mevis'),
    ],
)
def test_runs_that_cannot_be_compared_are_refused(compare, other, message):
    with pytest.raises(SystemExit, match=message):
        compare('custom', 'a.json', 'b.json', a=report_of([[1], [1]]), b=other)


def test_a_caveat_marks_its_model_and_cannot_hide_among_seeds(compare):
    runs = dict(a=report_of([[1]]), b=report_of([[1]]))
    runs['b'].caveats = ['refined']
    assert 'b.json (refined)' in compare('custom', 'a.json', 'b.json', **runs)
    with pytest.raises(SystemExit, match='different caveats'):
        compare('custom', 'm=a.json', 'm=b.json')


def test_predictions_and_their_scores_compare_alike_and_make_a_page(
    generated_data, compare, tmp_path
):
    root, ytvos = (
        shutil.copytree(generated_data / 'custom', tmp_path / 'mine'),
        generated_data / 'ref-youtube-vos',
    )
    (root / 'val.csv').write_text((root / 'val.csv').read_text().replace('blue', '<b>blue'))
    shutil.copytree(root / 'masks', tmp_path / 'good')
    shutil.copytree(root / 'masks', tmp_path / 'poor')
    Image.fromarray(labels_of(ytvos, 'valid00001')[1] * 0).save('poor/valid00001/00001.png')
    options = ['--data-root', root, '--workers', 1, '--html', 'page.html']
    tables = compare('custom', 'a=poor', 'b=good', *options)
    assert '+16.7 [+0.0, +50.0]' in tables
    page = (tmp_path / 'page.html').read_text()
    assert 'the &lt;b&gt;blue<small>valid00001, expression 0, frame 00001' in page
    assert (page.count('<img'), page.count('On no sample')) == (2, 1)

    main(['score', 'custom', 'poor', '--data-root', str(root), '--json', 'poor.json'])
    assert compare('custom', 'a=poor.json', 'b=good', *options).endswith(tables)
    with pytest.raises(SystemExit, match='not an earlier result'):
        compare('custom', 'poor.json', '--html', 'poor.json')


def test_single_frames_are_compared_by_their_own_metrics(generated_data, compare, tmp_path):
    ytvos = generated_data / 'ref-youtube-vos'
    masks = labels_of(ytvos, next(iter(videos_of(ytvos, 'valid')))) == 1
    for name, found in dict(a=[masks[0], masks[1] & False], b=masks).items():
        results = [
            dict(image_id=f'v_a_(b)_f_nm_1_f_{n + 1}', segmentation=rle(mask), score=1)
            for n, mask in enumerate(found)
        ]
        (tmp_path / f'{name}.json').write_text(json.dumps(results))
    options = ['--data-root', generated_data, '--metrics', 'mean_iou', '--html', 'page.html']
    assert compare('jhmdb', 'a.json', 'b.json', *options).endswith('+50.0\n')
    assert 'expression 0, frame 2' in (tmp_path / 'page.html').read_text()
