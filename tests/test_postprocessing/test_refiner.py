"""The rules that choose things and trust tracks, on composed clips."""

import numpy as np
import pytest

from rvos_mm.errors import ConfigError
from rvos_mm.masks.tracks import MaskTrack, Segmentation
from rvos_mm.postprocessing import SAM2Refiner
from rvos_mm.postprocessing.shots import find_cuts, split_shots
from rvos_mm.registry import TASK_UTILS, build_part
from rvos_mm.video import open_footage

from .colour_sam import SIDE, ColourSAM

LENGTH = 30


def square(top, shown=range(LENGTH), side=10):
    """(T, H, W): a square that moves to the right."""
    masks = np.zeros((LENGTH, SIDE, SIDE), bool)
    for frame in shown:
        masks[frame, top : top + side, 2 + frame : 2 + frame + side] = True
    return masks


def rough(masks):
    return np.roll(masks, 1, axis=1)


def scene(*things):
    frames = np.zeros((LENGTH, SIDE, SIDE, 3), np.uint8)
    for number, thing in enumerate(things, start=1):
        frames[thing, 0] = 10 * number
    frames[:, 0, 0, 2] = range(LENGTH)
    return frames


def refine(frames, *masks, sam=None, **settings):
    refiner = SAM2Refiner(**settings)
    refiner.sam = sam or ColourSAM()
    given = [Segmentation('it', MaskTrack.of(each), np.ones(LENGTH)) for each in masks]
    results = refiner(given, open_footage(frames))
    return [(np.asarray(each.masks), each.notes['SAM2Refiner']) for each in results]


def test_rough_flickering_masks_become_the_thing():
    thing = square(5)
    given = rough(thing)
    given[[3, 4, 17]] = False
    ((masks, note),) = refine(scene(thing, square(30)), given)
    assert (masks == thing).all()
    assert note == dict(refined_frames=30, kept_frames=[], summary='SAM 2 refined 30 of 30 frames.')


@pytest.mark.parametrize('shown', [range(12, 30), range(9), [*range(8), *range(20, 30)], [7]])
def test_an_object_may_enter_late_leave_and_return(shown):
    thing = square(5, shown)
    ((masks, _),) = refine(scene(thing, square(30)), rough(thing))
    assert (masks == thing).all()


def test_an_absent_object_stays_absent_at_no_cost():
    ((masks, note),) = refine(scene(square(5)), square(5, []), sam=(sam := ColourSAM()))
    assert not masks.any() and sam.encoded == 0
    assert 'nothing to refine' in note['summary']


def test_a_brief_false_alarm_does_not_spread_over_the_video():
    ((masks, _),) = refine(scene(square(5)), square(5, [14, 15, 16]))
    assert np.flatnonzero(masks.any(axis=(1, 2))).tolist() == list(range(12, 19))


def test_masks_on_another_thing_go_while_the_object_is_away():
    thing, other = square(5, range(8, 30)), square(30)
    ((masks, _),) = refine(scene(thing, other), rough(thing | square(30, range(8))))
    assert (masks == thing).all()


@pytest.mark.parametrize('second_shown', [range(30), range(12, 30)])
def test_an_object_may_be_several_things(second_shown):
    things = square(2), square(20, second_shown), square(40)
    ((masks, _),) = refine(scene(*things), rough(np.any(things, axis=0)))
    assert (masks == np.any(things, axis=0)).all()


def test_a_thing_that_the_masks_cover_only_at_times_is_left_out():
    thing = square(5)
    ((masks, _),) = refine(scene(thing, square(30)), rough(thing | square(30, range(15))))
    assert (masks == thing).all()


def test_a_crowd_keeps_the_models_masks():
    crowd = [square(top, side=6) for top in range(1, 57, 8)]
    given = np.any(crowd, axis=0)
    ((masks, note),) = refine(scene(*crowd), given)
    assert (masks == given).all() and note['kept_frames'] == [[0, 29]]


def test_a_look_alike_is_not_followed_after_the_object_has_left():
    thing = square(5, range(15))
    ((masks, _),) = refine(scene(thing | square(30, range(18, 30))), rough(thing))
    assert (masks == thing).all()


@pytest.mark.parametrize('is_in_second_shot', [False, True])
def test_no_track_crosses_a_scene_cut(is_in_second_shot):
    thing = square(5, range(18)) | square(45, range(18, 30) if is_in_second_shot else [])
    look_alike = square(5, range(18, 30))
    frames = scene(square(5, range(18)) | look_alike, square(45, range(18, 30)))
    frames[18:, ..., 1] = 200
    ((masks, _),) = refine(frames, rough(thing))
    assert (masks == thing).all()


@pytest.mark.parametrize('mistake', [np.zeros_like, np.ones_like, np.flipud])
def test_where_the_track_is_lost_floods_or_jumps_the_models_masks_stay(mistake):
    thing, lost = square(5), slice(20, 25)
    sam = ColourSAM(lambda position, mask: mistake(mask) if 20 <= position < 25 else mask)
    ((masks, note),) = refine(scene(thing), rough(thing), sam=sam)
    expected = thing.copy()
    expected[lost] = rough(thing)[lost]
    assert (masks == expected).all()
    assert note['kept_frames'] == [[20, 24]] and 'unreliable at 20-24' in note['summary']


def test_a_track_that_sam_itself_doubts_is_not_used():
    given = rough(square(5))
    ((masks, note),) = refine(scene(square(5)), given, sam=ColourSAM(quality=0.5))
    assert (masks == given).all()
    assert note['refined_frames'] == 0 and "the model's masks are kept" in note['summary']


@pytest.mark.parametrize(('quality', 'is_filled'), [(0.75, False), (0.95, True)])
def test_only_a_very_sure_track_may_add_much_to_the_masks(quality, is_filled):
    thing, corner = square(5), square(5, side=7)
    ((masks, _),) = refine(scene(thing), corner, sam=ColourSAM(quality=quality))
    assert (masks == (thing if is_filled else corner)).all()


def test_expressions_share_the_encoder_and_those_of_one_thing_its_track():
    thing, alone, together = square(5), ColourSAM(), ColourSAM()
    refine(scene(thing), rough(thing), sam=alone)
    results = refine(scene(thing), rough(thing), thing, np.roll(thing, 1, axis=2), sam=together)
    assert all((masks == thing).all() for masks, _ in results)
    assert (together.encoded, together.tracked) == (LENGTH, alone.tracked)


def test_a_long_video_is_refined_window_by_window():
    ((masks, _),) = refine(scene(square(5)), rough(square(5)), window=8)
    assert (masks == square(5)).all()
    assert split_shots(250, [20], 100) == [*map(range, (0, 20, 97, 173), (20, 97, 173, 250))]


def test_a_flash_and_a_fade_are_no_cuts():
    def cuts(brightness):
        return find_cuts(np.full((16, 16, 3), each, np.uint8) for each in brightness)

    assert cuts([0, 0, 0, 90, 90, 90]) == [3]
    assert cuts([0, 0, 0, 90, 0, 0]) == cuts([0, 0, 30, 60, 90, 120, 120]) == cuts([0]) == []


def test_defaults_follow_the_device_and_bad_settings_are_refused():
    refiner = build_part(TASK_UTILS, dict(type='SAM2Refiner'))
    assert refiner.settings['size'] == 512
    refiner.device = type(refiner.device)('cuda')
    assert refiner.settings['size'] == 1024
    for settings in (dict(size=500), dict(window=0), dict(num_memories='all')):
        with pytest.raises(ConfigError, match=next(iter(settings))):
            SAM2Refiner(**settings)
