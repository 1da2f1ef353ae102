"""Stock transforms and a user's own, in our pipelines."""

import pickle
import random
import re
from dataclasses import replace
from importlib import import_module

import cv2
import mmcv
import numpy as np
import pytest
import torch
from mmcv.transforms import BaseTransform
from mmcv.transforms.utils import cache_randomness
from mmdet.datasets.transforms import PhotoMetricDistortion, YOLOXHSVRandomAug

from rvos_mm.config import load_config
from rvos_mm.datasets import Clip, ClipPipeline
from rvos_mm.datasets.adapters import stock, trial
from rvos_mm.datasets.clip import visibility
from rvos_mm.datasets.transforms import swap_directions
from rvos_mm.errors import ConfigError
from rvos_mm.expressions import Expression
from rvos_mm.registry import DATASETS, build_part
from tests.helpers import REPOSITORY

PAGE = (REPOSITORY / 'docs/transforms.md').read_text()
EXAMPLES = dict(re.findall(r'```python\n# (\w+)\.py\n(.*?)```', PAGE, re.DOTALL))
PACK = dict(type='PackClip')
SETTINGS = {
    'CenterCrop': dict(crop_size=(70, 100), auto_pad=True),
    'Pad': dict(size_divisor=50),
    'RandomChoiceResize': dict(scales=[(90, 60), (150, 110)]),
    'RandomGrayscale': dict(prob=0.9),
    'RandomResize': dict(scale=(120, 90), ratio_range=(0.7, 1.5), keep_ratio=True),
    'Resize': dict(scale=(100, 100)),
    'mmaction.RandomErasing': dict(erase_prob=0.9),
    'mmdet.CutOut': dict(n_holes=2, cutout_shape=(9, 9)),
    'mmdet.Expand': dict(prob=1, ratio_range=(1.1, 2)),
    'mmdet.FixScaleResize': dict(scale=(157, 157), keep_ratio=True),
    'mmdet.FixShapeResize': dict(width=100, height=100, keep_ratio=True),
    'mmdet.Pad': dict(size=(150, 150)),
    'mmdet.RandomCrop': dict(crop_size=(0.6, 0.6), crop_type='relative_range'),
    'mmdet.RandomErasing': dict(n_patches=3, ratio=0.3),
    'mmdet.Resize': dict(scale=(200, 200), keep_ratio=True),
    'mmdet.ResizeShortestEdge': dict(scale=60),
}


@pytest.fixture(autouse=True)
def seeded():
    np.random.seed(0)
    random.seed(0)


@pytest.fixture
def few_trials(monkeypatch):
    monkeypatch.setattr(trial, 'TRIALS', 4)


@pytest.fixture
def clip():
    """Three equal frames, of which two are annotated. Two objects overlap: one red, one blue."""
    masks = np.zeros((2, 2, 90, 120), dtype=bool)
    masks[0, :, 15:60, 20:70] = masks[1, :, 40:80, 50:105] = True
    frame = np.zeros((90, 120, 3), dtype=np.uint8)
    frame[masks[0, 0], 0] = frame[masks[1, 0], 2] = 255
    expressions = [Expression('0', 'the left one', (1,))]
    frames = np.stack([frame] * 3)
    return Clip(
        'v', frames, [0, 2], ['0', '2'], expressions, [1, 2], masks, visibility(masks), (90, 120)
    )


def configured(name):
    return dict(type=name, **SETTINGS.get(name, {}))


def broadcast(*transforms, **settings):
    settings.setdefault('share_random_params', True)
    return dict(type='TransformBroadcaster', transforms=list(transforms), **settings)


def outputs(steps, clip, count=4, **options):
    """Frames (T, height, width, 3) and the sample, of several calls."""
    pipeline = ClipPipeline([*steps, PACK], **options)
    packed = [pipeline(clip) for _ in range(count)]
    return [(each['inputs'].permute(0, 2, 3, 1).numpy(), each['data_samples']) for each in packed]


def assert_masks_follow(frames, sample):
    assert tuple(sample.img_shape) == frames.shape[1:3]
    for channel, track in zip((0, 2), sample.gt_instances.masks.numpy(), strict=True):
        shown = frames[sample.key_frames, ..., channel] > 140
        assert (shown & track).sum() >= 0.88 * (shown | track).sum()


@pytest.mark.parametrize('name', sorted(stock.GEOMETRY))
def test_masks_follow_each_geometric_transform(name, clip):
    results = outputs([broadcast(configured(name))], clip)
    assert any(not np.array_equal(frames, clip.frames) for frames, _ in results)
    for frames, sample in results:
        assert_masks_follow(frames, sample)
        assert (frames == frames[0]).all()


@pytest.mark.parametrize('name', sorted(stock.COLOR | stock.CLIP_COLOR))
def test_each_color_transform_changes_only_the_frames(name, clip):
    clip.frames[:] = np.random.randint(30, 200, size=(90, 120, 3))
    before = clip.frames.copy()
    results = outputs([configured(name)], clip, count=8)
    assert np.array_equal(clip.frames, before)
    assert any(not np.array_equal(frames, before) for frames, _ in results)
    for frames, sample in results:
        assert (frames.shape, frames.dtype) == (before.shape, np.uint8)
        assert np.array_equal(sample.gt_instances.masks, clip.masks)


ROTATE, CROP = dict(type='mmdet.Rotate', min_mag=10.0), configured('mmdet.RandomCrop')


@pytest.mark.parametrize(
    'step',
    [
        ROTATE,
        broadcast(ROTATE, mapping={'img': 'imgs'}, auto_remap=True),
        broadcast(CROP, mapping={'img': 'imgs', 'gt_masks': 'gt_masks'}),
        broadcast(dict(type='RandomChoice', transforms=[[ROTATE], [CROP, ROTATE]])),
        broadcast(dict(type='RandomApply', transforms=CROP, prob=0.8)),
        dict(type='RandomApply', transforms=[broadcast(ROTATE), dict(type='FlipClip')], prob=0.8),
        dict(type='RandomChoice', transforms=[[ROTATE], [broadcast(CROP)]]),
        dict(type='mmdet.RandomOrder', transforms=[ROTATE, CROP]),
        dict(type='RandAugment', _scope_='mmdet', aug_space=[[dict(type='ShearX')]], aug_num=1),
    ],
)
def test_each_way_to_write_a_transform_gives_all_frames_one_draw(step, clip):
    results = outputs([step], clip)
    assert len({frames.tobytes() for frames, _ in results}) > 1
    for frames, sample in results:
        assert_masks_follow(frames, sample)
        assert (frames == frames[0]).all()


@pytest.mark.parametrize('name', ['mmdet.AutoAugment', 'mmdet.RandAugment'])
def test_mmdets_own_policies_run(name, clip):
    with pytest.raises(ConfigError, match="_scope_='mmdet'"):
        ClipPipeline([dict(type=name)])
    results = outputs([broadcast(dict(type=name, _scope_='mmdet'))], clip, count=20)
    assert len({frames.tobytes() for frames, _ in results}) > 2


def test_frames_that_draw_apart_keep_their_masks_and_need_one_size(clip):
    ((frames, sample),) = outputs([broadcast(ROTATE, share_random_params=False)], clip, count=1)
    assert_masks_follow(frames, sample)
    assert not np.array_equal(frames[0], frames[2])
    with pytest.raises(ConfigError, match=r'mmdet\.RandomCrop.*share_random_params=True'):
        outputs([broadcast(CROP, share_random_params=False)], clip)


@pytest.mark.parametrize('kind', [PhotoMetricDistortion, YOLOXHSVRandomAug])
def test_mmdet_is_given_bgr_and_its_floats_are_clipped(kind, clip):
    clip.frames[:] = np.random.randint(256, size=(90, 120, 3))
    for seed in range(8):
        np.random.seed(seed)
        expected = kind()(dict(img=mmcv.rgb2bgr(clip.frames[0])))['img'][..., ::-1]
        np.random.seed(seed)
        ((frames, _),) = outputs([dict(type=f'mmdet.{kind.__name__}')], clip, count=1)
        assert np.array_equal(frames[2], expected.round().clip(0, 255))


@pytest.mark.parametrize(('order', 'weights'), [('bgr', (0, 0, 1)), ('rgb', (1, 0, 0))])
def test_grayscale_weighs_the_channels_in_the_order_that_it_names(order, weights, clip):
    step = dict(type='RandomGrayscale', prob=1.0, channel_weights=weights, color_format=order)
    ((frames, _),) = outputs([step], clip, count=1)
    assert np.array_equal(frames, clip.frames[..., [0, 0, 0]])


def test_mmactions_jitter_turns_hues_backwards_too(clip):
    step = dict(
        type='mmaction.ColorJitter', brightness=0, contrast=0, saturation=0, hue=(-0.118, -0.118)
    )
    ((frames, _),) = outputs([step], clip, count=1)
    assert frames[0, 20, 30].tolist() == pytest.approx([255, 0, 255], abs=1)  # from red to magenta


def test_a_crop_that_loses_the_object_is_noticed(clip):
    steps = [dict(type='CenterCrop', crop_size=(10, 10)), dict(type='RequireVisibleObject'), PACK]
    assert ClipPipeline(steps)(clip)['data_samples'].gt_instances.visible.all()
    clip.masks[0, :, 30:] = False
    assert ClipPipeline(steps)(clip) is None


@pytest.mark.parametrize(
    ('step', 'message'),
    [
        (dict(type='RandomFlip', prob=0.01), 'RandomFlip would mirror.*FlipClip'),
        (broadcast(dict(type='mmdet.RandomFlip', prob=0.5)), 'mmdet.RandomFlip would mirror'),
        (dict(type='RandomApply', transforms=[dict(type='mmaction.Flip')]), 'mmaction.Flip would'),
        (dict(type='mmaction.RandomResizedCrop'), 'RandomResizedCrop would move pixels without'),
        (broadcast(dict(type='mmdet.RandomAffine')), 'RandomAffine would move pixels without'),
        (dict(type='mmdet.Rotate', max_mag=180.0), 'Rotate.*at most 45'),
        (dict(type='Normalize', mean=[0] * 3, std=[1] * 3), 'data_preprocessor'),
        (dict(type='mmdet.Mosaic'), 'mmdet.Mosaic cannot be used on clips'),
        (dict(type='KeyMapper', transforms=[ROTATE]), 'KeyMapper cannot be used on clips'),
        (broadcast(ROTATE, mapping={'img': 'flow'}), "cannot map 'img' to 'flow'"),
        (broadcast(dict(type='FlipClip')), 'FlipClip takes a whole clip'),
        (dict(type='ResizeClip', short_side=9, with_masks=False), 'without their masks'),
        (PACK, 'PackClip must be the last'),
        (broadcast(dict(type='Rotate')), 'Rotate is not in.*with its library'),
        (dict(type='FlipClip', p=1), "FlipClip.*unexpected keyword argument 'p'"),
        ('FlipClip', 'must be a dict'),
    ],
)
def test_a_harmful_step_is_refused_by_name(step, message):
    with pytest.raises(ConfigError, match=message):
        ClipPipeline([step, PACK])


@pytest.mark.parametrize('library', ['mmdet', 'mmaction'])
def test_every_other_transform_of_a_library_is_refused(library):
    registry = import_module(f'{library}.registry').TRANSFORMS
    registry.import_from_location()
    containers = {'mmdet.AutoAugment', 'mmdet.RandAugment', 'mmdet.RandomOrder'}
    accepted = stock.COLOR | stock.CLIP_COLOR | stock.GEOMETRY | containers
    others = {f'{library}.{name}': kind for name, kind in registry.module_dict.items()}
    others = {name: kind for name, kind in others.items() if name not in accepted}
    assert len(others) > 30
    for name, kind in others.items():
        blank = kind() if hasattr(kind, '__del__') else kind.__new__(kind)  # needs no arguments
        with pytest.raises(ConfigError, match=name):
            ClipPipeline([blank, PACK])


def on_frames(change):
    """A user's transform that changes each frame and nothing else."""

    def my_transform(results):
        return results | dict(imgs=[change(image) for image in results['imgs']])

    return my_transform


def turned(image, degrees=8, scale=1, center=(350, 200)):
    return cv2.warpAffine(
        image, cv2.getRotationMatrix2D(center, degrees, scale), image.shape[1::-1]
    )


def mirror(results, axis=1):
    results['imgs'] = [np.flip(image, axis) for image in results['imgs']]
    results['gt_masks'] = np.flip(results['gt_masks'], axis + 2)
    return results


def mirror_with_sentences(results):
    results['expressions'] = [
        each._replace(text=swap_directions(each.text)) for each in results['expressions']
    ]
    return mirror(results)


def occluded(image):
    image[50:250, 100:400] = 255
    return image


@pytest.mark.parametrize(
    ('step', 'message'),
    [
        (on_frames(np.fliplr), 'my_transform moves pixels without their masks'),
        (on_frames(lambda image: np.roll(image, 5, axis=0)), 'moves pixels without'),
        (on_frames(turned), 'moves pixels without'),
        (on_frames(lambda image: turned(image, 0, 1.1)), 'moves pixels without'),
        (on_frames(lambda image: image[:100]), 'moves pixels without'),
        (lambda results: results | dict(imgs=results['imgs'][::-1]), 'moves pixels without'),
        (lambda results: results | dict(imgs=results['imgs'][:1]), 'one mask for each object'),
        (mirror, 'mirror mirrors the frames without their sentences'),
        (lambda results: mirror(results, axis=0), '"top" becomes wrong'),
        (lambda results: mirror(results) if random.random() < 0.3 else results, 'mirrors'),
        (broadcast(lambda frame: frame | dict(img=frame['img'][:, ::-1])), 'moves pixels without'),
        (on_frames(lambda image: image / 255), 'seems to normalise'),
        (on_frames(lambda image: image.transpose(2, 0, 1)), 'frame of shape'),
        (lambda results: results['imgs'], 'must return the dict'),
        (lambda results: results['img'], 'only inside a TransformBroadcaster'),
        (lambda clip: clip.frames, r'reads \.frames of its input, which is a dict'),
    ],
)
def test_a_users_harmful_transform_is_refused(step, message):
    with pytest.raises(ConfigError, match=message):
        ClipPipeline([step, PACK])


@pytest.mark.parametrize(
    'change',
    [
        lambda image: 255 - image,
        lambda image: image * 0.1,
        lambda image: image * 0,
        lambda image: image + np.random.normal(0, 25, image.shape[:2])[..., None],
        lambda image: cv2.GaussianBlur(image, None, 5),
        lambda image: cv2.blur(image, (15, 1)),
        lambda image: image.mean(axis=2) + 1,
        occluded,
    ],
)
def test_a_users_recolouring_is_accepted(change, clip, few_trials):
    ((frames, _),) = outputs([on_frames(change)], clip, count=1)
    assert frames.shape == clip.frames.shape
    assert not np.array_equal(frames, clip.frames)


class ShiftImage(BaseTransform):
    @cache_randomness
    def offset(self):
        return np.random.randint(5, 15)

    def transform(self, results):
        offset = self.offset()
        results['img'] = mmcv.imtranslate(results['img'], offset)
        results['gt_masks'] = results['gt_masks'].translate(results['img_shape'], offset)
        return results


def test_a_users_geometry_is_accepted_with_masks_and_sentences(clip, few_trials):
    steps = [mirror_with_sentences, broadcast(ShiftImage(), ROTATE, CROP)]
    for frames, sample in outputs(steps, clip):
        assert_masks_follow(frames, sample)
        assert (frames == frames[0]).all()
        assert sample.expressions[0].text == 'the right one'


def test_a_transform_that_needs_real_clips_is_still_checked_on_them(clip):
    def crop_by_video(results):
        return on_frames(lambda image: image[{'v': 10}[results['video_id']] :])(results)

    pipeline = ClipPipeline([crop_by_video, PACK])
    with pytest.raises(ConfigError, match='crop_by_video moves pixels without their masks'):
        pipeline(clip)


def test_building_leaves_the_random_numbers_alone_and_can_be_sent_to_a_worker(clip, few_trials):
    def draws():
        return np.random.rand(), random.random(), torch.rand(1).item()

    torch.manual_seed(0)
    expected = draws()
    for seed in (np.random.seed, random.seed, torch.manual_seed):
        seed(0)
    pipeline = ClipPipeline([broadcast(ShiftImage(), ROTATE), PACK])
    assert draws() == expected
    assert pickle.loads(pickle.dumps(pipeline))(clip)['inputs'].shape == (3, 3, 90, 120)


@pytest.mark.parametrize(
    'step',
    [
        dict(type='FlipClip'),
        dict(type='ColorJitterClip'),
        dict(type='CropClip', min_side=8, max_side=8),
        dict(type='RandomApply', transforms=[], prob=0.01),
        dict(type='RandomGrayscale', prob=0.001),
        dict(type='mmaction.ColorJitter'),
        dict(type='mmdet.PhotoMetricDistortion'),
        broadcast(configured('Pad')),
        configured('RandomResize'),
        on_frames(np.fliplr),
        on_frames(lambda image: image[: len(image) // 32 * 32]),
        on_frames(lambda image: image + np.random.uniform(0, 50)),
        lambda results: None,
    ],
)
def test_testing_refuses_what_is_random_or_moves_pixels(step):
    with pytest.raises(ConfigError, match='cannot be used for testing'):
        ClipPipeline([step, PACK], test_mode=True)


def test_testing_refuses_a_random_size():
    with pytest.raises(ConfigError, match='give it one short_side'):
        ClipPipeline([dict(type='ResizeClip', short_side=[8, 9]), PACK], test_mode=True)


def test_testing_can_scale_and_recolour(clip, few_trials):
    steps = [
        dict(type='ResizeClip', short_side=45, with_masks=False),
        dict(type='RandomGrayscale', prob=1.0),
        on_frames(lambda image: cv2.resize(image, None, fx=2, fy=3)),
        *map(configured, sorted(stock.SCALING)),
    ]
    no_objects = replace(clip, object_ids=[], masks=clip.masks[:0], visible=clip.visible[:0])
    ((frames, sample),) = outputs(steps, no_objects, count=1, test_mode=True)
    assert (sample.img_shape, sample.ori_shape) == ((60, 60), (90, 120))
    assert frames[0, 15, 20].tolist() == [85] * 3


def test_a_used_test_pipeline_can_leave_its_worker(clip, few_trials):
    pipeline = ClipPipeline([dict(type='RandomGrayscale', prob=1.0), PACK], test_mode=True)
    expected = pipeline(clip)['inputs']
    assert torch.equal(pickle.loads(pickle.dumps(pipeline))(clip)['inputs'], expected)


def test_a_users_key_reaches_the_sample_when_it_is_named(clip, few_trials):
    steps = [lambda results: results | dict(weight=2, other=3), dict(PACK, meta_keys=['weight'])]
    sample = ClipPipeline(steps)(clip)['data_samples']
    assert sample.weight == 2
    assert 'other' not in sample


def test_the_page_lists_each_stock_transform():
    for name in stock.COLOR | stock.CLIP_COLOR | stock.GEOMETRY:
        assert f'`{name.rpartition(".")[2]}`' in PAGE


@pytest.mark.parametrize('name', ['stock_colors', 'stock_geometry', 'own_transform'])
def test_an_example_of_the_page_augments_clips(
    name, shapes_root, tmp_path, monkeypatch, few_trials
):
    for file, code in EXAMPLES.items():
        (tmp_path / f'{file}.py').write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv('RVOS_DATA', str(shapes_root.parent))
    config = load_config(str(tmp_path / f'{name}.py'), {})
    dataset = build_part(DATASETS, config.train_dataloader.dataset)
    items = [dataset[0] for _ in range(6)]
    assert len({item['inputs'].numpy().tobytes() for item in items}) > 2  # a flip alone gives two
    for item in items:
        sample = item['data_samples']
        frame = item['inputs'][sample.key_frames[0]].amax(dim=0).float()
        shapes = sample.gt_instances.masks[:, 0].any(dim=0)
        assert frame[shapes].quantile(0.1) > frame[~shapes].median() + 30
