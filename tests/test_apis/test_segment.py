"""The segment command, and the demo's page."""

import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from rvos_mm import apis
from rvos_mm.apis import RVOSInferencer
from rvos_mm.apis.summary import summarize
from rvos_mm.cli import main
from rvos_mm.video import open_footage
from tests.footage import contents, encode, moving_square, segmentation


@pytest.fixture
def segment(tiny_checkpoint, tmp_path):
    """Runs the command with its results in ``tmp_path / 'out'``."""
    fixed = ['--checkpoint', tiny_checkpoint, '--out', tmp_path / 'out', '--text', 'the red square']
    return lambda *arguments: main(['segment', *map(str, [*arguments, *fixed])])


@pytest.fixture
def loaded(monkeypatch):
    """The arguments of each inferencer that the command makes."""
    calls = []

    def counted(**arguments):
        calls.append(arguments)
        return RVOSInferencer(**arguments)

    monkeypatch.setattr(apis, 'RVOSInferencer', counted)
    return calls


def test_a_part_of_a_video_keeps_its_frames_numbers(segment, loaded, tmp_path, capsys):
    video = encode(tmp_path / 'my clip 犬.mp4', moving_square(12))
    options = '--start', '0.2', '--end', '0:01', '--fps', '10/2', '--stride', '2', '--size', '32'
    segment(video, *options, '--text', 'blue', '--also', 'the circle')
    content = json.loads((tmp_path / 'out/results.json').read_text())
    assert content['video']['frames'] == [
        dict(name='00002', time=0.2),
        dict(name='00006', time=0.6),
    ]
    assert [each['text'] for each in content['objects']] == [
        ['blue', 'the circle'],
        'the red square',
    ]
    assert open_footage(tmp_path / 'out/overlay.mp4').times() == pytest.approx([0, 0.4, 0.8])
    assert loaded[0]['size'] == 32
    assert 'nor a high score proves' in capsys.readouterr().out


def test_min_score_empties_frames_and_the_summary_says_so(segment, monkeypatch, tmp_path, capsys):
    def best(sample, members):
        return replace(segmentation('it', np.ones((3, 48, 64), bool)), frame_scores=scores)

    scores, video = np.array([0.2, 0.6, 0.7]), encode(tmp_path / 'v.mp4', moving_square(3))
    monkeypatch.setattr('rvos_mm.apis.inferencer.best_segmentation', best)
    for least, outcome in {0.5: 'found on 2 of 3 frames', 0.8: 'not found on any frame'}.items():
        segment(video, '--min-score', least, '--overwrite')
        assert f'"the red square": {outcome}' in capsys.readouterr().out


def test_the_summary_counts_frames_and_tells_what_refinement_did():
    masks = moving_square(3)[..., 0] > 128
    masks[1] = False
    assert summarize([segmentation('it', masks, Step=dict(summary='Kept frame 2.'))]) == (
        '"it": found on 2 of 3 frames, with a mean score of 0.50.\n  Kept frame 2.'
    )


def test_a_bad_file_does_not_stop_a_folder_and_a_rerun_does_only_the_rest(
    segment, loaded, tmp_path, capsys
):
    videos, out, data = tmp_path / 'videos', tmp_path / 'out', tmp_path / 'data'
    for length, name in enumerate('ac', start=2):
        encode(videos / f'{name}.mp4', moving_square(length))
    (videos / 'b.mp4').write_text('not a video')
    with pytest.raises(SystemExit, match=r'1 of 3 videos failed: .*b\.mp4'):
        segment(videos)
    assert 'b.mp4 cannot be decoded' in capsys.readouterr().err
    assert sorted(path.name for path in out.iterdir()) == ['a', 'c']
    assert len(loaded) == 1

    encode(videos / 'b.mp4', moving_square(4))
    segment(videos)
    assert capsys.readouterr().out.count('Skipped') == 2
    before = contents(out)
    segment(videos, '--dataset', data)
    assert (len(loaded), contents(out)) == (2, before)
    assert sorted(path.name for path in (data / 'masks').iterdir()) == ['a', 'b', 'c']


def test_one_videos_results_do_not_replace_another_input(segment, tmp_path, capsys):
    segment(video := encode(tmp_path / 'videos/a.mp4', moving_square(2)), video)
    before = contents(tmp_path / 'out/a')
    with pytest.raises(SystemExit, match='1 of 2 videos failed'):
        segment(video, tmp_path / 'out/a/overlay.mp4', '--overwrite', '--text', 'blue')
    assert 'would replace their input' in capsys.readouterr().err
    assert contents(tmp_path / 'out/a') == before


@pytest.mark.parametrize('change', ['video', 'checkpoint', 'mask', '--cutouts', '--stride=2'])
def test_results_of_another_request_do_not_count_as_done(
    segment, tiny_checkpoint, tmp_path, change
):
    segment(video := encode(tmp_path / 'v.mp4', moving_square(2)))
    if change == 'mask':
        (tmp_path / 'out/masks/0-the-red-square/00001.png').unlink()
    elif not change.startswith('--'):
        dict(video=video, checkpoint=tiny_checkpoint)[change].touch()
    arguments = [video, change] if change.startswith('--') else [video]
    with pytest.raises(SystemExit, match='give --overwrite'):
        segment(*arguments)
    segment(*arguments, '--overwrite')


@pytest.mark.parametrize(
    ('options', 'message'),
    [
        (['--fps', 'nan'], 'not a rate'),
        (['--fps', '0'], 'not a rate'),
        (['--start', '1m'], 'not a time'),
        (['--min-score', '50'], 'from 0 to 1'),
        (['--start', '2', '--end', '1'], 'must be after --start'),
        (['--start', '2'], 'It lasts 0.2 s'),
        (['--also', 'x'], 'must follow the --text'),
        (['--text', ' '], 'is empty'),
    ],
)
def test_bad_options_are_refused_before_the_model_is_loaded(tmp_path, capsys, options, message):
    video = encode(tmp_path / 'v.mp4', moving_square(2))
    with pytest.raises(SystemExit) as stop:
        main(['segment', str(video), *options, '--text', 'it', '--out', str(tmp_path / 'out')])
    assert message in f'{stop.value} {capsys.readouterr().err}'


def test_the_demo_serves_masks_on_loopback_only(tiny_checkpoint, tmp_path, monkeypatch):
    variables = dict(ANALYTICS_ENABLED='False', TEMP_DIR=str(tmp_path))
    for name, value in variables.items():
        monkeypatch.setenv(f'GRADIO_{name}', value)
    # The server's set-up would close the log files that earlier tests' runners keep open.
    monkeypatch.setattr('logging.config.dictConfig', lambda config: None)
    gradio_client = pytest.importorskip('gradio_client')
    from rvos_mm.apis.demo_page import build_page, serve

    page = build_page(RVOSInferencer(checkpoint=tiny_checkpoint), tmp_path)
    try:
        client = gradio_client.Client(serve(page), verbose=False, analytics_enabled=False)
        assert (page.server.config.host, page.share) == ('127.0.0.1', False)

        def ask(video):
            upload = gradio_client.handle_file(video)
            return client.predict(upload, 'red\n\nblue', 0, 0, api_name='/segment')

        overlay, _, summary, download = ask(encode(tmp_path / 'v.mp4', moving_square(3)))
        assert len(open_footage(overlay['value'])) == 3
        assert summary.startswith('"red": ')
        assert 'masks/1-blue/00002.png' in zipfile.ZipFile(download['value']).namelist()
        (tmp_path / 'bad.mp4').write_text('no video')
        assert ask(tmp_path / 'bad.mp4')[2].startswith('bad.mp4 cannot be decoded')
    finally:
        page.close(verbose=False)
