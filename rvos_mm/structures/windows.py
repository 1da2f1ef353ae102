"""Cutting a video into clips."""


def covering_windows(num_frames: int, length: int, fill_last: bool = True) -> list[range]:
    """Consecutive windows of ``length`` frames that cover a video.

    With ``fill_last``, the last one reaches back into the one before, so that it is not short of
    context. A video shorter than ``length`` is one short window.
    """
    starts = list(range(0, num_frames, length))
    if fill_last:
        starts[-1] = max(num_frames - length, 0)
    return [range(start, min(start + length, num_frames)) for start in starts]
