"""Our calls to transformers' model, on a small SAM 2 with random weights and on the real one."""

import numpy as np
import pytest
import torch
from transformers import (
    Sam2HieraDetConfig,
    Sam2VideoConfig,
    Sam2VideoInferenceSession,
    Sam2VideoModel,
    Sam2VisionConfig,
)

from rvos_mm.errors import CheckpointError
from rvos_mm.masks.tracks import MaskTrack, Segmentation
from rvos_mm.postprocessing import SAM2Refiner, sam2
from rvos_mm.postprocessing.overlap import iou
from rvos_mm.readers import BENCHMARKS
from rvos_mm.video import open_footage

SIZE = 64
CPU = torch.device('cpu')


@pytest.fixture(scope='module')
def small_sam(tmp_path_factory):
    backbone = Sam2HieraDetConfig(
        hidden_size=8,
        embed_dim_per_stage=[8, 16, 32, 64],
        blocks_per_stage=[1, 1, 1, 1],
        global_attention_blocks=[],
    )
    vision = Sam2VisionConfig(backbone_config=backbone, backbone_channel_list=[64, 32, 16, 8])
    torch.manual_seed(0)
    model = Sam2VideoModel(Sam2VideoConfig(vision_config=vision, memory_attention_num_layers=1))
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.05 * torch.randn_like(parameter)
        model.mask_decoder.pred_obj_score_head.proj_out.bias.fill_(100)  # always visible
    model.save_pretrained(folder := tmp_path_factory.mktemp('sam'))
    return sam2.SAM2(str(folder), SIZE, num_memories=7, device=CPU)


def start_mask():
    logits = np.full((SIZE // 4, SIZE // 4), -4, np.float32)
    logits[4:12] = 4
    return sam2.Answer(logits, 1.0)


def test_following_equals_the_librarys_loop_in_bounded_memory(small_sam, monkeypatch):
    frames = np.random.default_rng(0).integers(256, size=(24, 48, 80, 3), dtype=np.uint8)
    video = small_sam.processor(videos=[frames], return_tensors='pt')['pixel_values_videos'][0]
    session = Sam2VideoInferenceSession(video, dtype=torch.float32)
    mask = torch.zeros(1, 1, SIZE, SIZE)
    mask[..., 16:48, :] = 1
    session.add_mask_inputs(session.obj_id_to_idx(1), 0, mask)
    session.obj_with_new_inputs = [1]
    _, *outputs = small_sam.model.propagate_in_video_iterator(session, start_frame_idx=0)
    expected = np.stack([each.pred_masks[0, 0] for each in outputs])

    monkeypatch.setattr(sam2, 'SURE', 0)  # the library remembers every frame
    stored = []
    with small_sam.model.register_forward_pre_hook(
        lambda _, args: stored.append(len(args[0].output_dict_per_obj[0]['non_cond_frame_outputs']))
    ):
        answers = small_sam.follow(start_mask(), [small_sam.encode(each) for each in frames])
        ours = np.stack([each.logits for each in answers])
    np.testing.assert_allclose(ours, expected, atol=0.005 * expected.std())  # float16 features
    assert max(stored) == 15


def test_doubtful_frames_are_not_remembered(small_sam, monkeypatch):
    frames = np.random.default_rng(0).integers(256, size=(3, 48, 80, 3), dtype=np.uint8)
    first, second, third = map(small_sam.encode, frames)
    monkeypatch.setattr(sam2, 'SURE', 1.1)
    _, after_second = small_sam.follow(start_mask(), [first, second, third])
    (direct,) = small_sam.follow(start_mask(), [first, third])
    np.testing.assert_array_equal(after_second.logits, direct.logits)


def test_a_lower_precision_gives_float32_answers(small_sam):
    with torch.autocast('cpu', torch.bfloat16):
        features = small_sam.encode(np.zeros((48, 80, 3), np.uint8))
        answers = [
            *small_sam.things_at(features, 8, 8),
            *small_sam.outlines_of(features, start_mask().logits > 0),
            *small_sam.follow(start_mask(), [features] * 3),
        ]
    assert [each.logits.dtype for each in answers] == [np.float32] * 8
    assert np.isfinite([each.logits for each in answers]).all()


def test_a_folder_without_sam_is_refused_by_name(tmp_path, tiny_language_model):
    for folder in (str(tmp_path), tiny_language_model):
        with pytest.raises(CheckpointError, match=folder):
            SAM2Refiner(folder).to('cpu')


def test_real_weights_mend_blocky_masks_of_a_real_car(shared):
    (video,) = BENCHMARKS['davis17'](shared / 'data/ref-davis').find('car-shadow')
    keys = range(0, 12, 3)
    truth = video.read_objects(keys).masks[0]
    blocky = truth[:, ::48, ::48].repeat(48, axis=1).repeat(48, axis=2)[..., :854]
    blocky[2] = False
    given = Segmentation('the car', MaskTrack.of(blocky), np.ones(len(keys)))
    (refined,) = SAM2Refiner()([given], open_footage(video.frames.read(keys)))
    assert iou(blocky, truth).max() < 0.7
    assert iou(np.asarray(refined.masks), truth).min() > 0.85
