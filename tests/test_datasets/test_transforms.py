import numpy as np
import pytest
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
from rvos_mm.structures import Expression


@pytest.fixture
def clip():
    frames = np.random.default_rng(0).integers(256, size=(2, 30, 40, 3), dtype=np.uint8)
    masks = np.zeros((1, 2, 30, 40), dtype=bool)
    masks[..., 10:20, 4:12] = True
    expressions = [Expression('0', 'the left one', (1,)), Expression('1', 'going right', (1,))]
    return Clip(
        'v', frames, [0, 1], ['0', '1'], expressions, [1], masks, masks.any((2, 3)), (30, 40)
    )


@pytest.mark.parametrize(
    ('text', 'swapped'),
    [
        ('the left dog runs right', 'the right dog runs left'),
        ('a bright, upright leftover @ home', 'a bright, upright leftover @ home'),
        ('Leftmost, top-right.', 'rightmost, top-left.'),
    ],
)
def test_only_whole_direction_words_are_swapped(text, swapped):
    assert swap_directions(text) == swapped


def test_flip_mirrors_frames_masks_and_all_texts(clip):
    packed = PackClip()(FlipClip(prob=1)(clip))
    sample = packed['data_samples']
    assert np.array_equal(packed['inputs'][0, :, 0, 0], clip.frames[0, 0, -1])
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
    expected = Image.fromarray(clip.frames[0]).resize((20, 15), Image.Resampling.BILINEAR)
    assert np.array_equal(resized.frames[0], expected)
    assert np.array_equal(resized.masks, clip.masks[..., ::2, ::2])
    assert ResizeClip(15, 100, with_masks=False)(clip).masks.shape == clip.masks.shape


def test_color_jitter_keeps_red_red_and_does_not_wrap_round(clip):
    clip.frames[:] = (250, 30, 30)
    np.random.seed(0)
    pixels = np.array([ColorJitterClip()(clip).frames[0, 0, 0] for _ in range(50)])
    assert (pixels[:, 0] > pixels[:, 1]).all()
    assert np.array_equal(pixels[:, 1], pixels[:, 2])
    assert len(np.unique(pixels, axis=0)) > 25


def test_a_crop_keeps_masks_on_their_pixels_and_notices_a_lost_object(clip):
    clip.frames[:] = 255 * clip.masks[0, ..., None]
    np.random.seed(0)
    crops = [CropClip(8, 16)(clip) for _ in range(40)]
    for crop in crops:
        assert np.array_equal(crop.frames[..., 0] > 0, crop.masks[0])
        assert (RequireVisibleObject()(crop) is None) == (not crop.masks.any())
    assert {crop.visible.all() for crop in crops} == {False, True}


def test_pseudo_clip_moves_masks_with_their_pixels():
    masks = np.zeros((1, 1, 120, 160), dtype=bool)
    masks[..., 40:80, 50:110] = True
    frames = np.repeat(masks[0, ..., None] * np.uint8(255), 3, axis=-1)
    np.random.seed(0)
    clip = PseudoClip(8)(
        Clip('v', frames, [0], ['0'], [], [1], masks, masks.any((2, 3)), (120, 160))
    )
    assert len(np.unique(clip.masks[0], axis=0)) == 8
    for bright, mask in zip(clip.frames[..., 0] > 127, clip.masks[0], strict=True):
        assert (bright & mask).sum() / (bright | mask).sum() > 0.9
