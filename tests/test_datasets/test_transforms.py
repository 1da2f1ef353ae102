import numpy as np
import pytest
from mmdet.datasets.transforms import PhotoMetricDistortion
from PIL import Image

from rvos_mm.datasets import (
    Clip,
    ColorJitterClip,
    CropClip,
    FlipClip,
    PackClip,
    PseudoClip,
    RequireVisibleObject,
    ResizeClip,
)
from rvos_mm.datasets.transforms.flip import swap_directions
from rvos_mm.expressions import Expression


@pytest.fixture
def clip():
    frames = np.random.default_rng(0).integers(256, size=(2, 30, 40, 3), dtype=np.uint8)
    masks = np.zeros((1, 2, 30, 40), dtype=bool)
    masks[..., 10:20, 4:12] = True
    expressions = [Expression('0', 'the left one', (1,)), Expression('1', 'going right', (1,))]
    return Clip(
        'v', frames, [0, 1], ['0', '1'], expressions, [1], masks, masks.any((2, 3)), (30, 40)
    ).as_results()


@pytest.mark.parametrize(
    ('text', 'swapped'),
    [
        ('the left dog runs right', 'the right dog runs left'),
        ('Leftmost, top-right, RIGHT.', 'Rightmost, top-left, LEFT.'),
        ('rightest topleft lefthand', 'leftest topright righthand'),
        ('BottomRight upper_left 2nd_right', 'BottomLeft upper_right 2nd_left'),
        ('righthanded lefthandside farleft', 'lefthanded righthandside farright'),
        ('leftwards, frontrightmost, leftish', 'rightwards, frontleftmost, rightish'),
        ('turning clockwise', 'turning counterclockwise'),
    ],
)
def test_directions_are_swapped_both_ways(text, swapped):
    assert swap_directions(text) == swapped
    assert swap_directions(swapped) == text


def test_other_spellings_are_swapped():
    swapped = swap_directions('rigth lelft anti-clockwise Counter clockwise')
    assert swapped == 'left right clockwise Clockwise'


def test_words_that_only_contain_a_direction_stay():
    text = (
        'bright brightest upright downright outright alright copyright fright playwright '
        'birthright rights rightly rightful righteous leftover leftovers leftist cleft @'
    )
    assert swap_directions(text) == text


def test_flip_mirrors_frames_masks_and_all_texts(clip):
    packed = PackClip()(FlipClip(prob=1)(clip))
    sample = packed['data_samples']
    assert np.array_equal(packed['inputs'][0, :, 0, 0], clip['imgs'][0][0, -1])
    assert sample.gt_instances.masks[..., 10:20, 28:36].all()
    assert [each.text for each in sample.expressions] == ['the right one', 'going left']


@pytest.mark.parametrize(
    ('shape', 'limits', 'expected'),
    [
        ((480, 854), (360, 640), (360, 640)),
        ((320, 768), (320, 576), (240, 576)),
        ((568, 320), (320, 576), (568, 320)),
    ],
)
def test_resize_truncates_the_long_side(shape, limits, expected):
    assert ResizeClip(*limits).output_shape(*shape) == expected


def test_resize_is_antialiased_and_can_leave_the_masks(clip):
    resized = ResizeClip(15, 100)(clip)
    expected = Image.fromarray(clip['imgs'][0]).resize((20, 15), Image.Resampling.BILINEAR)
    assert np.array_equal(resized['imgs'][0], expected)
    assert np.array_equal(resized['gt_masks'], clip['gt_masks'][..., ::2, ::2])
    assert ResizeClip(15, 100, with_masks=False)(clip)['gt_masks'].shape == clip['gt_masks'].shape


@pytest.mark.parametrize('shape', [(2, 2), (6, 14), (90, 160), (102, 58), (45, 80)])
def test_halving_gives_pillows_pixels(shape, clip):
    images = np.random.default_rng(0).integers(256, size=(20, *shape, 3), dtype=np.uint8)
    resized = ResizeClip(min(shape) // 2)(clip | dict(imgs=list(images), img_shape=shape))
    for image, small in zip(images, resized['imgs'], strict=True):
        expected = Image.fromarray(image).resize(small.shape[1::-1], Image.Resampling.BILINEAR)
        assert np.array_equal(small, expected)


def test_color_jitter_in_strips_is_mmdets_on_whole_frames(clip):
    images = np.random.default_rng(0).integers(256, size=(16, 150, 333, 3), dtype=np.uint8)
    np.random.seed(0)
    jittered = ColorJitterClip(keep_hues=False)(clip | dict(imgs=list(images)))['imgs']
    np.random.seed(0)
    for image, ours in zip(images, jittered, strict=True):
        bgr = PhotoMetricDistortion()(dict(img=image[..., ::-1]))['img']
        assert np.array_equal(ours, bgr[..., ::-1].round().clip(0, 255))


def test_color_jitter_keeps_red_red_and_does_not_wrap_round(clip):
    clip['imgs'] = [np.full((30, 40, 3), (250, 30, 30), dtype=np.uint8)]
    np.random.seed(0)
    pixels = np.array([ColorJitterClip()(clip)['imgs'][0][0, 0] for _ in range(50)])
    assert (pixels[:, 0] > pixels[:, 1]).all()
    assert np.array_equal(pixels[:, 1], pixels[:, 2])
    assert len(np.unique(pixels, axis=0)) > 25


def test_a_crop_keeps_masks_on_their_pixels_and_notices_a_lost_object(clip):
    clip['imgs'] = list(np.uint8([255] * 3) * clip['gt_masks'][0, ..., None])
    np.random.seed(0)
    crops = [CropClip(8, 16)(clip) for _ in range(40)]
    for crop in crops:
        assert np.array_equal(np.stack(crop['imgs'])[..., 0] > 0, crop['gt_masks'][0])
        assert (RequireVisibleObject()(crop) is None) == (not crop['gt_masks'].any())
    assert {crop['visible'].all() for crop in crops} == {False, True}


def test_pseudo_clip_moves_masks_with_their_pixels():
    masks = np.zeros((1, 1, 120, 160), dtype=bool)
    masks[..., 40:80, 50:110] = True
    frames = np.repeat(masks[0, ..., None] * np.uint8(255), 3, axis=-1)
    np.random.seed(0)
    clip = PseudoClip(8)(
        Clip('v', frames, [0], ['0'], [], [1], masks, masks.any((2, 3)), (120, 160)).as_results()
    )
    assert len(np.unique(clip['gt_masks'][0], axis=0)) == 8
    for bright, mask in zip(np.stack(clip['imgs'])[..., 0] > 127, clip['gt_masks'][0], strict=True):
        assert (bright & mask).sum() / (bright | mask).sum() > 0.9
