"""SAM 2 (Ravi et al., ICLR 2025) through transformers' model: encode, propose and follow.

S is the side of the square to which frames are resized. Masks are on a grid of G = S / 4 cells.
"""

import logging
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
import transformers  # which imports a model only when it is first named
from torch import Tensor

from rvos_mm.errors import CheckpointError

Features = list[Tensor]  # a frame's three levels, each (cells, 1, C)
STRIDES = (4, 8, 16)
CLICK, BOX_CORNERS = 1, [2, 3]  # SAM 2's labels of points
HINT_LOGIT = 4.0
SURE = 0.7  # the quality from which an answer is relied on


class Answer(NamedTuple):
    """A mask's ``logits`` (G, G), and the IoU that SAM 2 expects it to have with the thing."""

    logits: np.ndarray
    quality: float


class SAM2:
    """The library's model at any input size, with a memory that does not grow.

    Args:
        name: A model on Hugging Face, or a folder.
        size: S, a multiple of 32.
        num_memories: How many masks tracking attends to: the prompt and the latest frames'.
        device: Where the model runs and features stay. Answers are on the CPU.
    """

    def __init__(self, name: str, size: int, num_memories: int, device: torch.device) -> None:
        self.model = _load(name, size).to(device).eval()
        self.model.num_maskmem = min(num_memories, self.model.config.num_maskmem)
        self.processor = transformers.Sam2VideoVideoProcessor(size=dict(height=size, width=size))
        self.size, self.grid, self.device = size, size // STRIDES[0], device
        self._positions: Features = []

    @torch.inference_mode()
    def encode(self, pixels: np.ndarray) -> Features:
        """The features of an (H, W, 3) frame, in float16, because many frames' are kept."""
        video = torch.tensor(pixels).permute(2, 0, 1)[None]
        inputs = self.processor(videos=[video], device=self.device, return_tensors='pt')
        outputs = self.model.get_image_features(inputs['pixel_values_videos'][0], return_dict=True)
        self._positions = outputs.fpn_position_encoding  # the same for every frame
        return [level.half() for level in outputs.fpn_hidden_states]

    def things_at(self, features: Features, x: float, y: float) -> list[Answer]:
        """Three readings of a click on a grid position, from a part to the whole thing."""
        return self.propose(features, np.array([[x, y]]), [CLICK])

    def things_in(self, features: Features, mask: np.ndarray, x: float, y: float) -> list[Answer]:
        """Three readings of the box of a (G, G) mask together with a click."""
        return self.propose(features, np.vstack([_box(mask), [x, y]]), [*BOX_CORNERS, CLICK])

    def outlines_of(self, features: Features, mask: np.ndarray) -> list[Answer]:
        """Three redrawings of a (G, G) mask, which SAM 2 gets along with its box."""
        return self.propose(features, _box(mask), BOX_CORNERS, HINT_LOGIT * (2 * mask - 1))

    @torch.inference_mode()
    def propose(
        self,
        features: Features,
        points: np.ndarray,
        labels: list[int],
        hint: np.ndarray | None = None,
    ) -> list[Answer]:
        """Decode one frame without memory, from ``points`` (n, 2) and ``hint`` logits (G, G)."""
        levels = [level.float() for level in features]
        levels[-1] = levels[-1] + self.model.no_memory_embedding
        *fine, coarse = (
            level.permute(1, 2, 0).unflatten(-1, size)
            for level, size in zip(levels, self.model.backbone_feature_sizes, strict=True)
        )
        sparse, dense = self.model.get_prompt_embeddings(
            input_points=self._tensor(points * STRIDES[0])[None, None],
            input_labels=torch.tensor([[labels]], device=self.device),
            input_masks=None if hint is None else self._tensor(hint)[None, None],
        )
        logits, qualities, *_ = self.model.mask_decoder(
            image_embeddings=coarse,
            image_positional_embeddings=self.model.get_image_wide_positional_embeddings(),
            sparse_prompt_embeddings=sparse,
            dense_prompt_embeddings=dense,
            multimask_output=True,
            high_resolution_features=fine,
        )
        return list(map(Answer, logits[0, 0].float().cpu().numpy(), qualities[0, 0].tolist()))

    @torch.inference_mode()
    def follow(self, start: Answer, frames: Sequence[Features]) -> Iterator[Answer]:
        """Track ``start``, a mask on the first of ``frames``, and yield those on the others.

        The frames may come in any order of time. Each call has a session of its own, so that one
        direction never reads the other's memories.
        """
        session = transformers.Sam2VideoInferenceSession(
            inference_device=self.device, inference_state_device=self.device, dtype=torch.float32
        )
        logits = self._tensor(start.logits)[None, None]
        mask = F.interpolate(logits, (self.size, self.size), mode='bilinear') > 0
        session.add_mask_inputs(session.obj_id_to_idx(0), 0, mask)
        session.obj_with_new_inputs = [0]
        self._step(session, 0, frames[0])

        memories, slot = session.output_dict_per_obj[0]['non_cond_frame_outputs'], 1
        for features in frames[1:]:
            yield (answer := self._step(session, slot, features))
            # The next frame overwrites a doubtful one, which would lead the track to an occluder.
            if answer.quality >= SURE:
                slot += 1
                memories.pop(slot - self.model.config.max_object_pointers_in_encoder, None)

    def _step(
        self, session: 'transformers.Sam2VideoInferenceSession', slot: int, features: Features
    ) -> Answer:
        levels = [level.float() for level in features]
        session.cache.cache_vision_features(
            slot, dict(vision_feats=levels, vision_pos_embeds=self._positions)
        )
        qualities = []  # the decoder computes them, but the model does not hand them on
        with self.model.mask_decoder.register_forward_hook(
            lambda module, inputs, outputs: qualities.append(outputs[1].max().item())
        ):
            # Any frame selects streaming. Its pixels are not read, as its features are cached.
            output = self.model(session, frame_idx=slot, frame=torch.empty(0))
        return Answer(output.pred_masks[0, 0].float().cpu().numpy(), qualities[0])

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.device)


def _load(name: str, size: int) -> Any:
    """A ``Sam2VideoModel`` for frames of ``size``, none of whose weights is left random."""
    # The released config has a key that transformers deprecates, which a user cannot mend.
    logging.getLogger(transformers.Sam2VideoConfig.__module__).setLevel(logging.ERROR)
    try:
        config: Any = transformers.Sam2VideoConfig.from_pretrained(name)
        config.image_size = config.prompt_encoder_config.image_size = size
        config.memory_attention_rope_feat_sizes = [size // STRIDES[-1]] * 2
        config.vision_config.backbone_feature_sizes = [[size // each] * 2 for each in STRIDES]
        loaded: Any = transformers.Sam2VideoModel.from_pretrained(
            name, config=config, dtype=torch.float32, output_loading_info=True
        )
    except OSError as error:
        raise CheckpointError(
            f'Cannot load SAM 2 from {name}: {str(error).splitlines()[0]} Without a network, give '
            'a folder that holds its config.json and model.safetensors: with --sam FOLDER to '
            '`rvos-mm refine`, and elsewhere with --cfg-options '
            'model.test_cfg.postprocess.type=SAM2Refiner model.test_cfg.postprocess.name=FOLDER'
        ) from error
    model, report = loaded
    if missing := sorted(report['missing_keys']):
        raise CheckpointError(f'{name} is not a SAM 2 video model: it lacks {missing[0]}.')
    return model


def _box(mask: np.ndarray) -> np.ndarray:
    """(2, 2) x and y of the top left and the bottom right corner."""
    rows, columns = np.nonzero(mask)
    return np.array([[columns.min(), rows.min()], [columns.max() + 1, rows.max() + 1]])
