import pytest
import timm
import torch
from mmaction.models.backbones.swin import SwinTransformer3D
from safetensors.torch import save_file

from rvos_mm.errors import CheckpointError
from rvos_mm.models import VideoSwin

ARCH = dict(embed_dims=8, depths=[2, 2], num_heads=[2, 2])


def randomised(module):
    for parameter in module.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    module.eval()
    return module


def pretrained(path):
    backbone = VideoSwin(ARCH, out_indices=(1,), pretrained=str(path))
    backbone.init_weights()
    backbone.eval()
    return backbone


@pytest.mark.parametrize('size', [(1, 20, 20), (3, 61, 90), (10, 24, 70), (16, 56, 56)])
@pytest.mark.parametrize('with_cp', [False, True])
def test_outputs_and_gradients_equal_mmactions(size, with_cp):
    ours = randomised(VideoSwin(ARCH, out_indices=(0, 1), with_cp=with_cp))
    clips = torch.randn(2, 3, *size, requires_grad=True)
    fused = ours(clips)
    for stage in ours.layers:
        for block in stage.blocks:
            block.with_cp = False
    ours.norm0 = ours.norm1 = torch.nn.Identity()
    for actual, expected in zip(fused, SwinTransformer3D.forward(ours, clips), strict=True):
        torch.testing.assert_close(actual, expected, atol=1e-4, rtol=1e-4)
        gradients = [
            torch.autograd.grad(x.sum(), clips, retain_graph=True) for x in (actual, expected)
        ]
        torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


def test_kinetics_weights_respond_to_a_still_video_as_before(tmp_path):
    deeper = dict(embed_dims=8, depths=[2, 2, 2], num_heads=[2, 2, 2])
    kinetics = SwinTransformer3D(deeper, pretrained2d=False, out_indices=(1,))
    randomised(kinetics).norm1 = torch.nn.Identity()
    weights = {f'backbone.{key}': value for key, value in kinetics.state_dict().items()}
    weights |= {'backbone.norm.weight': torch.ones(32), 'cls_head.fc_cls.bias': torch.ones(400)}
    torch.save({'meta': {}, 'state_dict': weights}, tmp_path / 'kinetics.pth')

    clip = torch.randn(1, 3, 2, 32, 32)
    expected = kinetics(clip.repeat_interleave(2, dim=2))
    (actual,) = pretrained(tmp_path / 'kinetics.pth')(clip)
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=1e-4)


def test_inflated_imagenet_weights_give_timms_features_on_a_still_video(tmp_path):
    swin = timm.models.SwinTransformer(112, embed_dim=8, depths=(2, 2), num_heads=(2, 2))
    save_file(randomised(swin).state_dict(), tmp_path / 'swin.safetensors')
    image = torch.randn(1, 3, 112, 112)
    (actual,) = pretrained(tmp_path / 'swin.safetensors')(
        image[:, :, None].expand(-1, -1, 3, -1, -1)
    )
    expected = swin.layers(swin.patch_embed(image)).movedim(-1, 1)
    torch.testing.assert_close(actual[:, :, 1], expected, atol=1e-4, rtol=1e-4)


def test_training_never_starts_at_random_for_want_of_weights(tmp_path):
    with pytest.raises(CheckpointError, match=r'no checkpoint file .*\n.*backbone.pretrained'):
        pretrained(tmp_path / 'absent.pth')
    torch.save({'conv1.weight': torch.ones(1)}, tmp_path / 'resnet.pth')
    with pytest.raises(CheckpointError, match='does not fit'):
        pretrained(tmp_path / 'resnet.pth')
