"""However a tool saved a mask, it is read as a person sees it or refused by name."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from matplotlib import colormaps
from PIL import Image
from scipy.ndimage import gaussian_filter

from rvos_mm.errors import DataError
from rvos_mm.masks.frame_masks import distinct_values
from rvos_mm.masks.legend import Legend
from rvos_mm.masks.mask_images import MaskImages
from rvos_mm.masks.sources import LabelMaps

Y, X = np.mgrid[:48, :64]
DISC, SQUARE = np.hypot(Y - 18, X - 44) < 11, (abs(Y - 34) < 7) & (abs(X - 12) < 7)
TRACK = [DISC, DISC & False, SQUARE]  # the object leaves and comes back
LABELS = (DISC + 2 * SQUARE).astype(np.uint8)
NOISE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), dtype=np.uint8)


def image(pixels, dtype=np.uint8):
    return Image.fromarray(np.asarray(pixels).astype(dtype))


def coloured(labels, *colours):
    return image(np.array(colours)[labels.astype(int)])


def indexed(labels, *colours):
    picture = image(labels)
    picture.putpalette(np.ravel(colours).tolist())
    return picture


def soft(mask, sigma=0.6):
    return gaussian_filter(mask.astype(float), sigma)


def with_alpha(rgb, alpha):
    return image(np.dstack([np.broadcast_to(rgb, (48, 64, 3)), alpha]))


def turned(mask):
    picture = image(np.rot90(mask) * 255)
    (exif := Image.Exif())[274] = 6
    picture.info['save'] = dict(exif=exif)
    return picture


def by_colour_map(values, name):
    return image(colormaps[name](values.astype(float), bytes=True))


ONE_OBJECT = {
    'white.png': lambda mask: image(mask * 255),
    'one_bit.png': Image.fromarray,
    'white_rgb.bmp': lambda mask: image(mask * 255).convert('RGB'),
    'white_rgba.png': lambda mask: image(mask * 255).convert('RGBA'),
    'white_palette.png': lambda mask: image(mask * 255).convert('P'),
    'sixteen_bits.png': lambda mask: image(mask * 65535, np.uint16),
    'exif_turned.png': turned,
    'antialiased.png': lambda mask: image(soft(mask) * 255),
    'antialiased_palette.png': lambda mask: image(soft(mask) * 255).convert('RGB').quantize(8),
    'lossy.jpg': lambda mask: image(mask * 255),
    'lossy_rgb.jpg': lambda mask: image(mask * 255).convert('RGB'),
    'lossy.webp': lambda mask: image(mask * 255),
    'flat_probability.png': lambda mask: image(np.where(mask, 250, 2)),
    'saturated_probability.png': lambda mask: image(np.where(mask, 255, 2)),
    'noisy_probability.png': lambda mask: image(np.where(mask, 240, 0) + NOISE[..., 0] % 4),
    'faint_speck.png': lambda mask: image(np.maximum(soft(mask) * 255, Y + X < 9)),
    'deep_probability.png': lambda mask: image(soft(mask) * 60000 + 900, np.uint16),
    'float_probability.tif': lambda mask: image(soft(mask) * 0.98 + 0.01, np.float32),
    'viridis.png': lambda mask: by_colour_map(mask, 'viridis'),
    'viridis_palette.png': lambda mask: by_colour_map(mask, 'viridis').convert('RGB').quantize(),
    'jet.png': lambda mask: by_colour_map(mask, 'jet'),
    'red.png': lambda mask: coloured(mask, (0, 0, 0), (255, 0, 0)),
    'white_first_in_palette.png': lambda mask: indexed(~mask, (255, 255, 255), (0, 0, 0)),
    'black_silhouette.png': lambda mask: with_alpha(0, mask * 255),
    'white_everywhere_but_unseen.png': lambda mask: with_alpha(255, mask * 255).convert('LA'),
    'translucent.png': lambda mask: with_alpha((30, 144, 255), mask * 100),
    'feathered.png': lambda mask: with_alpha((255, 0, 0), soft(mask) * 255),
    'cut_out.png': lambda mask: with_alpha(NOISE, mask * 255),
}
LABEL_MAPS = {
    'grey.png': image,
    'grey_rgb.png': lambda labels: image(labels).convert('RGB'),
    'grey_palette.png': lambda labels: image(labels).convert('RGB').quantize(),
    'sixteen_bits.png': lambda labels: image(labels, np.uint16),
    'floats.tif': lambda labels: image(labels, np.float32),
    'davis.png': Legend().paint,
    'davis_rgb.png': lambda labels: Legend().paint(labels).convert('RGB'),
    'davis_rgba.png': lambda labels: Legend().paint(labels).convert('RGBA'),
    'davis_reordered.png': lambda labels: Legend().paint(labels).convert('RGB').quantize(),
    'davis_on_nothing.png': lambda labels: with_alpha(
        Legend().paint(labels).convert('RGB'), (labels > 0) * 255
    ),
    'youtube_vos.png': lambda labels: indexed(labels, (0, 0, 0), (236, 95, 103), (249, 145, 87)),
    'on_white.png': lambda labels: indexed(labels, (255, 255, 255), (200, 0, 0), (0, 0, 200)),
    'black_grey_white.png': lambda labels: indexed(labels, (0,) * 3, (100,) * 3, (255,) * 3),
}
UNCLEAR = {
    'photograph.png': (image(NOISE), 'blend into each other'),
    'heat_map.png': (by_colour_map(soft(DISC, 3), 'viridis'), 'blend into each other'),
    'label_plot.png': (by_colour_map(LABELS / 2, 'viridis'), 'no black background'),
    'red_on_white.png': (coloured(DISC, (255, 255, 255), (255, 0, 0)), 'no black background'),
    'colours.jpg': (Legend().paint(LABELS).convert('RGB'), 'blend into each other'),
    'ids.jpg': (image(LABELS), 'near white'),
    'weak_probability.png': (image(soft(DISC, 2) * 140), '(near white|grey areas)'),
    'logits.tif': (image(DISC * 8.0 - 4, np.float32), 'neither object ids nor probabilities'),
    'hole.png': (with_alpha(0, ~DISC * 255), 'transparent inside'),
    'all_transparent.png': (with_alpha(DISC[..., None] * 255, DISC * 0), 'wholly transparent'),
    'black_on_white.png': (indexed(DISC, (255, 255, 255), (0, 0, 0)), 'may be inverted'),
}


def saved(folder, name, pictures):
    paths = [str(folder / f'{number}_{name}') for number in range(len(pictures))]
    for path, picture in zip(paths, pictures, strict=True):
        picture.save(path, **picture.info.get('save', {}))
    return paths


def legend(*ids):
    return Legend(frozenset(ids))


@pytest.mark.parametrize('name', ONE_OBJECT)
def test_one_object_is_read_as_it_is_seen(name, tmp_path):
    paths = saved(tmp_path, name, list(map(ONE_OBJECT[name], TRACK)))
    for key, expected in enumerate(TRACK):
        assert np.array_equal(MaskImages(paths).mask(key), expected)
        assert np.array_equal(LabelMaps(paths, legend(2)).frame(key).labels, 2 * expected)
    with pytest.raises(DataError, match=f'0_{name} is a mask without object ids'):
        LabelMaps(paths, legend(1, 2)).frame(0)


@pytest.mark.parametrize('name', LABEL_MAPS)
def test_label_maps_keep_their_ids(name, tmp_path):
    frames = [LABELS, LABELS * 0, LABELS * SQUARE, LABELS * DISC]
    paths = saved(tmp_path, name, list(map(LABEL_MAPS[name], frames)))
    for key, expected in enumerate(frames):
        for known in (legend(), legend(1), legend(1, 2)):
            assert np.array_equal(LabelMaps(paths, known).frame(key).labels, expected)
        assert np.array_equal(MaskImages(paths).mask(key), expected > 0)


@pytest.mark.parametrize(('ids', 'dtype'), [((100, 200), np.uint8), ((1001, 40000), np.uint16)])
def test_large_ids_are_no_shades(ids, dtype, tmp_path):
    paths = saved(tmp_path, 'ids.png', [image(np.array([0, *ids])[LABELS], dtype)])
    assert np.array_equal(LabelMaps(paths, legend(ids[0])).read([0]).masks[:, 0], [DISC, SQUARE])


@pytest.mark.parametrize('name', UNCLEAR)
def test_what_is_unclear_is_refused_by_name(name, tmp_path):
    picture, cause = UNCLEAR[name]
    images = MaskImages(saved(tmp_path, name, [picture]), legend(1))
    for read in (images.mask, images.labels):
        with pytest.raises(DataError, match=f'0_{name} .*{cause}'):
            read(0)


@pytest.mark.parametrize(
    ('pictures', 'cause'),
    [
        (
            [coloured(each, (0, 0, 0), (255, 0, 0), (0, 255, 0)) for each in (DISC, LABELS)],
            'several',
        ),
        ([image(soft(DISC * 255 + SQUARE * 120))], 'grey areas'),
        ([image(~DISC * 255)], 'may be inverted'),
    ],
)
def test_truth_without_ids_must_show_one_object(pictures, cause, tmp_path):
    with pytest.raises(DataError, match=cause):
        LabelMaps(saved(tmp_path, 'a.png', pictures), legend(1)).frame(0)


def test_white_is_void_beside_ids_but_the_object_in_a_repainted_frame(tmp_path):
    with_void = saved(tmp_path, 'a.png', [image(DISC + SQUARE * 255), image(SQUARE * 255)])
    objects = LabelMaps(with_void, legend(1)).read([0, 1])
    assert np.array_equal(objects.masks[0], [DISC, DISC & False])
    assert np.array_equal(objects.void, [SQUARE, SQUARE])
    repainted = saved(tmp_path, 'b.png', [Legend().paint(DISC), image(SQUARE * 255)])
    assert np.array_equal(LabelMaps(repainted, legend(1)).read([0, 1]).masks[0], [DISC, SQUARE])


def test_painted_labels_read_back_under_a_legend_of_colours(tmp_path):
    by_colour = Legend(frozenset([1]), {1: (0, 128, 0)})  # which DAVIS gives to object 2
    paths = saved(tmp_path, 'a.png', [by_colour.paint(LABELS)])
    assert np.array_equal(MaskImages(paths, by_colour).labels(0).labels, DISC)


def test_the_reported_samples_equal_the_plain_mask(shared):
    plain = np.array(Image.open(shared / 'faults/mask_plain.png')) > 0
    for path in (shared / 'faults').glob('mask*'):
        images = MaskImages([str(path)], legend(1))
        assert np.array_equal(images.mask(0), plain), path
        assert np.array_equal(images.labels(0).labels, plain), path


@given(arrays(st.sampled_from(['u1', '>u2', 'i4']), array_shapes(max_dims=2, max_side=20)))
def test_the_quick_search_finds_every_value(pixels):
    assert distinct_values(pixels) == np.unique(pixels).tolist()
