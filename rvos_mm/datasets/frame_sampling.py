"""Which frames of a video make a training clip."""

import numpy as np


def frames_around(anchor: int, num_frames: int, length: int) -> list[int]:
    """ReferFormer's clip: the anchor, a near frame on each side, and the rest from farther away."""
    before, after = np.random.randint(1, 4, size=2)
    near = np.clip([anchor, anchor - before, anchor + after], 0, num_frames - 1)[:length]
    needed = length - len(near)
    pool = np.r_[: near.min(), near.max() : num_frames]
    if len(pool) <= needed:
        pool = np.arange(num_frames)
    far = np.random.permutation(pool)[:needed]
    repeats = np.random.randint(num_frames, size=needed - len(far))
    return sorted(np.concatenate([near, far, repeats]).tolist())
