"""Time J and F against the official method, on real masks and predictions."""

import argparse
import math
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from rvos_mm.evaluation.functional import j_and_f

Pair = tuple[np.ndarray, np.ndarray]


def by_dilation(predicted: np.ndarray, true: np.ndarray) -> tuple[float, float]:
    """The baseline: boundary maps of the whole frame, each dilated with a disc."""
    radius = math.ceil(0.008 * math.hypot(*true.shape))
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    disc = (x**2 + y**2 <= radius**2).astype(np.uint8)
    ours, theirs = (
        (mask != padded[:-1, 1:]) | (mask != padded[1:, :-1]) | (mask != padded[1:, 1:])
        for mask in (predicted, true)
        for padded in [np.pad(mask, ((0, 1), (0, 1)), mode='edge')]
    )
    near_ours, near_theirs = (cv2.dilate(each.view(np.uint8), disc) for each in (ours, theirs))
    union = np.count_nonzero(predicted | true)
    j = np.count_nonzero(predicted & true) / union if union else 1.0
    if not (ours.any() and theirs.any()):
        return j, float(ours.any() == theirs.any())
    precision, recall = near_theirs[ours].mean(), near_ours[theirs].mean()
    return j, 2 * precision * recall / max(precision + recall, 1e-12)


def timed(
    method: Callable[..., tuple[float, float]], pairs: list[Pair]
) -> tuple[float, np.ndarray]:
    """The best of three passes, in milliseconds of processor time per pair; and the scores."""
    times = []
    for _ in range(3):
        start = time.process_time()
        scores = [method(*pair) for pair in pairs]
        times.append(time.process_time() - start)
    return 1000 * min(times) / len(pairs), np.array(scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('annotations', type=Path, help='DAVIS/Annotations/480p')
    parser.add_argument('predictions', type=Path, help='VIDEO/FRAME.png with the same ids')
    args = parser.parse_args()

    pairs = []
    for path in sorted(args.annotations.glob('*/*.png')):
        true = np.array(Image.open(path))
        predicted = np.array(Image.open(args.predictions / path.relative_to(args.annotations)))
        if len(true) == 480:
            pairs += [(predicted == id_, true == id_) for id_ in set(np.unique(true)) - {0, 255}]
    cv2.setNumThreads(1)
    (slow, expected), (fast, scores) = timed(by_dilation, pairs), timed(j_and_f, pairs)
    print(f'{len(pairs)} masks: dilation {slow:.2f} ms, ours {fast:.2f} ms, {slow / fast:.1f}x')
    print(f'Largest difference: {np.abs(scores - expected).max():.1e}')


if __name__ == '__main__':
    main()
