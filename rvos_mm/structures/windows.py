"""Cutting a video into clips."""


def covering_windows(num_frames: int, length: int) -> list[range]:
    """Consecutive windows of ``length`` frames that cover a video.

    The last one ends on the last frame, so it may overlap the one before but is never short of
    context. A video shorter than ``length`` is one short window.
    """
    ends = [*range(length, num_frames, length), num_frames]
    return [range(max(end - length, 0), end) for end in ends]
