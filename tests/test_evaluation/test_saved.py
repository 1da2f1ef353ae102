"""``rvos-mm score`` on predictions as people save them."""

import csv
import json
import pickle
import shutil
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from rvos_mm.cli import main
from tests.formats import labels_of, rle, videos_of


@pytest.fixture
def ytvos(generated_data):
    return generated_data / 'ref-youtube-vos'


@pytest.fixture
def score(generated_data, tmp_path):
    def command(dataset, predictions, *options, root=generated_data):
        outputs = ['--json', tmp_path / 'out.json', '--csv', tmp_path / 'out.csv', '--workers', 1]
        main(
            list(map(str, ['score', dataset, predictions, '--data-root', root, *outputs, *options]))
        )
        return json.loads((tmp_path / 'out.json').read_text())

    return command


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, 'PNG')


def write_by_expression(ytvos, folder, mode='L', name='{:05}.png'):
    """The true masks, but for each video's first expression, which finds nothing."""
    for video, entry in videos_of(ytvos, 'valid').items():
        for id_, expression in entry['expressions'].items():
            for index, labels in enumerate(labels_of(ytvos, video)):
                mask = (labels == int(expression['obj_id'])) & (id_ != '0')
                image = Image.fromarray(mask.astype(np.uint8) if mode == 'P' else mask)
                save(folder / video / id_ / name.format(index), image.convert(mode))
    return folder


@pytest.mark.parametrize(
    ('mode', 'name'),
    [('L', '{:05}.png'), ('1', '{}.png'), ('P', 'frame_{:03}.PNG'), ('RGB', '{}.png')],
)
def test_any_kind_of_mask_scores_alike_in_a_folder_or_a_zip(ytvos, score, tmp_path, mode, name):
    folder = write_by_expression(ytvos, tmp_path / 'masks/Annotations', mode, name).parent
    (folder / '.DS_Store').touch()
    (folder / 'Annotations/valid00000/0/._00000.png').touch()
    for path in (folder, shutil.make_archive(folder, 'zip', folder)):
        result = score('ytvos', path)
        assert (result['protocol'], result['metrics']['J&F']) == ('own-object', 7 / 8)


@pytest.mark.parametrize(
    ('spoil', 'message'),
    [
        (
            lambda video: shutil.rmtree(video / '3'),
            '2 missing: valid00001/3/00000, valid00001/3/00001',
        ),
        (
            lambda video: shutil.copy(video / '3/00001.png', video / '3/00002.png'),
            '1 extra: valid00001/3/00002',
        ),
        (
            lambda video: shutil.copytree(video, video.with_name('other')),
            '16 extra: .*other/0/00000.png',
        ),
        (
            lambda video: shutil.copy(video / '3/00001.png', video / '3/1.png'),
            'both a prediction of',
        ),
        (
            lambda video: save(video / '3/00001.png', Image.new('L', (63, 64))),
            r'3/00001.png has .*\(64, 63\)',
        ),
        (lambda video: (video / '3/00001.png').write_text('x'), '3/00001.png cannot be read'),
    ],
)
def test_faulty_predictions_are_named_and_not_scored(ytvos, score, tmp_path, spoil, message):
    spoil(write_by_expression(ytvos, tmp_path / 'masks') / 'valid00001')
    with pytest.raises(SystemExit, match=message):
        score('ytvos', tmp_path / 'masks')
    assert not (tmp_path / 'out.json').exists()


def test_a_split_is_scored_once_it_has_masks_by_expression(ytvos, score, tmp_path):
    root, masks = (
        shutil.copytree(ytvos, tmp_path / 'ytvos'),
        write_by_expression(ytvos, tmp_path / 'masks'),
    )
    with pytest.raises(SystemExit, match='no public masks'):
        score('ytvos', masks, '--split', 'test', root=root)
    shutil.copytree(masks, root / 'test/Annotations')
    options = '--split', 'test', '--videos', 'valid00001'
    assert score('ytvos', masks, *options, root=root)['caveats'][0] == 'generated shapes'
    (root / 'GENERATED.txt').unlink()
    result = score('ytvos', masks, *options, root=root)
    assert (result['metrics']['J&F'], result['caveats']) == (1, ['1 of 305 videos'])


def test_davis_reports_both_protocols_and_each_annotator(generated_data, ytvos, score, tmp_path):
    for annotator in range(4):
        relabel = np.array([0, 2, 1, 3, 4] if annotator == 3 else range(5), dtype=np.uint8)
        for video in videos_of(ytvos, 'valid'):
            for index, labels in enumerate(labels_of(ytvos, video)):
                save(
                    tmp_path / f'masks/anno_{annotator}/{video}/{index:05}.png',
                    Image.fromarray(relabel[labels]),
                )
    result = score('davis17', tmp_path / 'masks')
    own = result['other_protocols']['own-object']
    assert (result['protocol'], result['metrics']['J&F']) == ('unsupervised', 1)
    assert (own['J'], own['J&F_set0']) == (7 / 8, 1)

    root = shutil.copytree(generated_data / 'ref-davis', tmp_path / 'davis')
    for path in shutil.copytree(
        root / 'DAVIS/Annotations', root / 'DAVIS/Annotations_unsupervised'
    ).rglob('*.png'):
        labels = np.array(Image.open(path))
        labels[0, 0] = 5  # an object that no text describes
        save(path, Image.fromarray(labels))
    result = score('davis17', tmp_path / 'masks', root=root)
    assert result['metrics']['J'] == pytest.approx(4 / 5, abs=0.01)
    assert result['other_protocols']['own-object'] == own
    assert 'Annotations_unsupervised' in result['unsupervised_truth']

    shutil.rmtree(tmp_path / 'masks/anno_2')
    with pytest.raises(SystemExit, match='4 missing: valid00000/anno_2'):
        score('davis17', tmp_path / 'masks')


def test_mevis_unites_objects_and_rewards_finding_nothing(ytvos, score, tmp_path):
    labels = labels_of(ytvos, 'valid00000')
    second = (labels == 2) & np.array([True, False])[:, None, None]
    for id_, track in enumerate([(labels == 1) | second, second, second & False]):
        for index, mask in enumerate(track):
            save(tmp_path / f'masks/valid00000/{id_}/{index:05}.png', Image.fromarray(mask))
    assert score('mevis', tmp_path / 'masks')['metrics']['J&F'] == 1


def test_jhmdb_says_when_it_scores_every_frame(generated_data, ytvos, score, tmp_path):
    masks, video = labels_of(ytvos, 'valid00000') == 1, 'a_(b)_f_nm_1'
    results = [
        dict(image_id=f'v_{video}_f_{n}', segmentation=rle(masks[n - 1]), score=1) for n in (2, 1)
    ]
    (path := tmp_path / 'results.json').write_text(json.dumps(results))
    result = score('jhmdb', path)
    assert (result['protocol'], result['metrics']['mean_iou']) == ('best-query', 1)
    assert 'every frame' in result['caveats']

    root = shutil.copytree(generated_data / 'jhmdb_sentences', tmp_path / 'jhmdb')
    (root / 'jhmdb_sentences_samples_metadata.json').write_text(
        json.dumps([[video, 'x/00002.png']])
    )
    path.write_text(json.dumps(results[:1]))
    assert 'every frame' not in score('jhmdb', path, root=root)['caveats']


def test_a_name_like_a_formula_stays_text_in_the_csv(generated_data, score, tmp_path):
    root = shutil.copytree(generated_data / 'custom', tmp_path / 'mine')
    for kind in ('videos', 'masks'):
        (root / kind / 'valid00000').rename(root / kind / '=1+1')
    (root / 'val.csv').write_text((root / 'val.csv').read_text().replace('valid00000', '=1+1'))
    masks = shutil.copytree(root / 'masks', tmp_path / 'copy')
    assert score('custom', masks, root=root)['metrics']['J&F'] == 1
    with (tmp_path / 'out.csv').open() as file:
        assert [row['video'] for row in csv.DictReader(file)] == ["'=1+1", "'=1+1", 'valid00001']


def rows_of(folder):
    with (folder / 'out.csv').open() as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize('name', ['cam1_{:05}.png', '{:05}_mask.png', '{}_v2.png', '{}.jpg'])
def test_masks_are_found_by_the_number_that_changes(ytvos, score, tmp_path, name):
    folder = write_by_expression(ytvos, tmp_path / 'masks', name=name)
    assert score('ytvos', folder)['metrics']['J&F'] == 7 / 8


def test_previews_beside_the_masks_are_passed_over(ytvos, score, tmp_path):
    folder = write_by_expression(ytvos, tmp_path / 'masks')
    for place in ('valid00000', 'valid00000/1', '.'):
        shutil.copy(ytvos / 'valid/JPEGImages/valid00000/00000.jpg', folder / place)
    (folder / 'about.json').write_text('{"caveats": ["refined"]}')
    result = score('ytvos', folder)
    assert (result['metrics']['J&F'], result['caveats'][0]) == (7 / 8, 'refined')


def test_accents_match_however_they_are_spelt(generated_data, score, tmp_path):
    root = shutil.copytree(generated_data / 'custom', tmp_path / 'mine')
    for kind in ('videos', 'masks'):
        (root / kind / 'valid00000').rename(root / kind / unicodedata.normalize('NFD', 'café'))
    (root / 'val.csv').write_text((root / 'val.csv').read_text().replace('valid00000', 'café'))
    masks = shutil.copytree(root / 'masks', tmp_path / 'copy')
    for path in (masks, shutil.make_archive(masks, 'zip', masks)):
        assert score('custom', path, root=root)['metrics']['J&F'] == 1
    main(['check-data', 'custom', '--data-root', str(root), '--videos', 'cafe\u0301'])


@pytest.mark.parametrize(
    ('dataset', 'masks'),
    [('custom', 'custom/masks'), ('davis17', 'ref-davis/DAVIS/Annotations')],
)
def test_the_true_masks_are_refused_as_predictions(generated_data, score, tmp_path, dataset, masks):
    (tmp_path / 'link').symlink_to(generated_data / masks)
    for path in (generated_data / masks, tmp_path / 'link'):
        with pytest.raises(SystemExit, match="the dataset's own true masks"):
            score(dataset, path)


@pytest.mark.parametrize(
    ('dataset', 'folder', 'unneeded'),
    [
        ('davis17', 'ref-davis', ['DAVIS/JPEGImages', 'davis_text_annotations']),
        ('ytvos', 'ref-youtube-vos', ['valid/JPEGImages']),
        ('custom', 'custom', ['videos']),
    ],
)
def test_scoring_needs_no_frames_nor_davis_sentences(
    generated_data, ytvos, score, tmp_path, dataset, folder, unneeded
):
    for video in videos_of(ytvos, 'valid'):
        for index, labels in enumerate(labels_of(ytvos, video)):
            save(tmp_path / f'masks/{video}/{index}.png', Image.fromarray(np.roll(labels, 2)))
    root = shutil.copytree(generated_data / folder, tmp_path / 'bare')
    for part in unneeded:
        shutil.rmtree(root / part)
    whole, bare = score(dataset, tmp_path / 'masks'), score(dataset, tmp_path / 'masks', root=root)
    assert 0.3 < bare['metrics']['J'] == whole['metrics']['J'] < 0.9
    assert bare['other_protocols'] == whole['other_protocols']
    assert any(row['sentence'] for row in bare['samples']) == (dataset != 'davis17')


def test_mttrs_file_of_true_masks_is_all_that_a2d_needs(score, tmp_path):
    (root := tmp_path / 'a2d').mkdir()
    sample = dict(image_id='v_clip_f_40_i_2', segmentation=rle(np.ones((4, 4))))
    truth = json.dumps(dict(annotations=[sample]))
    (root / 'a2d_sentences_test_annotations_in_coco_format.json').write_text(truth)
    (path := tmp_path / 'results.json').write_text(
        json.dumps([sample | dict(segmentation=rle(np.eye(4)), score=1)])
    )
    assert score('a2d', path, root=root)['metrics']['overall_iou'] == pytest.approx(1 / 4)


def test_the_pickle_of_a_test_run_is_read_without_running_code(ytvos, score, tmp_path):
    records = [
        dict(
            video_id=video,
            expression_id=id_,
            text=each['exp'],
            frame_names=entry['frames'],
            scores=[[0.9, 0.2], [0.0, 0.8]],  # the second is best over the whole track
            masks=[[rle(m == 0), rle(m == int(each['obj_id']))] for m in labels_of(ytvos, video)],
            caveats=['exchanged texts'],
        )
        for video, entry in videos_of(ytvos, 'valid').items()
        for id_, each in entry['expressions'].items()
    ]
    (path := tmp_path / 'out.pkl').write_bytes(pickle.dumps(records, protocol=2))
    result = score('ytvos', path)
    assert (result['metrics']['J&F'], result['caveats'][0]) == (1, 'exchanged texts')
    path.write_bytes(pickle.dumps([Path('x')]))
    with pytest.raises(SystemExit, match='could run code'):
        score('ytvos', path)


@pytest.mark.parametrize(
    ('name', 'edit'),
    [
        ('out.json', lambda text: '{"metrics": {}}'),
        ('out.json', lambda text: text.replace('{', '{"my note": 1,', 1)),
        ('out.csv', lambda text: 'video,objects,expression\n'),
        ('out.csv', lambda text: text + 'mean of my runs,0.5\n'),
    ],
)
def test_only_our_own_results_are_replaced(ytvos, score, tmp_path, name, edit):
    folder = write_by_expression(ytvos, tmp_path / 'masks')
    score('ytvos', folder, '--videos', 'valid00000')
    assert len(score('ytvos', folder)['samples']) == len(rows_of(tmp_path)) == 16
    (tmp_path / name).write_text(users := edit((tmp_path / name).read_text()))
    with pytest.raises(SystemExit, match=f'{name} exists, and is not an earlier result'):
        score('ytvos', folder)
    assert (tmp_path / name).read_text() == users


def test_no_input_is_replaced(ytvos, score, tmp_path):
    root = shutil.copytree(ytvos, tmp_path / 'ytvos')
    folder = write_by_expression(ytvos, tmp_path / 'masks')
    for path, message in {
        root / 'meta_expressions/valid/meta_expressions.json': "in the dataset's folder",
        folder / 'valid00000/0/00000.png': 'not an earlier result',
        tmp_path / 'out.csv': 'must all be different',
    }.items():
        with pytest.raises(SystemExit, match=message):
            score('ytvos', folder, '--json', path, root=root)


def test_rows_have_sentences_and_scores_are_broken_down(score, tmp_path):
    labels = np.zeros((2, 20, 20), dtype=np.uint8)
    labels[:, :10, :10], labels[0, 15, 15] = 1, 2
    for index, frame in enumerate(labels):
        save(tmp_path / f'mine/masks/a/{index}.png', Image.fromarray(frame))
        save(tmp_path / f'masks/a/{index}.png', Image.fromarray(frame % 2))
    rows = 'a,1,the box\na,2,a speck that is soon gone again\na,0,a cat'
    (tmp_path / 'mine/val.csv').write_text(f'video,objects,expression\n{rows}')
    result = score('custom', tmp_path / 'masks', '--breakdown', root=tmp_path / 'mine')
    assert [(row['sentence'][:7], float(row['size'])) for row in rows_of(tmp_path)] == [
        ('the box', 1 / 4),
        ('a speck', 1 / 400),
        ('a cat', 0),
    ]
    assert {
        way: {name: tuple(each.values()) for name, each in classes.items()}
        for way, classes in result['breakdowns'].items()
    } == {
        'object size': {'absent': (1, 1), 'up to 1% of the frame': (1, 0.5), 'over 10%': (1, 1)},
        'described objects': {'2': (3, 2.5 / 3)},
        'sentence length': {'up to 5 words': (2, 1), '6 to 10': (1, 0.5)},
    }
