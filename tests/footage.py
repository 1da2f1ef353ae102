"""Small video files with known content, and results for them."""

from fractions import Fraction

import av
import numpy as np

from rvos_mm.masks.tracks import MaskTrack, Segmentation

RED, GROUND = (215, 40, 35), (52, 48, 42)


def noise(frames=12, height=48, width=64):
    return np.random.default_rng(0).integers(256, size=(frames, height, width, 3), dtype=np.uint8)


def moving_square(frames=8, height=48, width=64):
    """No turn or mirror image of a frame equals it, and neighbouring frames differ."""
    pixels = np.full((frames, height, width, 3), GROUND, np.uint8)
    for index, frame in enumerate(pixels):
        frame[4:20, (left := 2 * (index % 8)) : left + 16] = RED
    return pixels


def encode(
    path,
    frames,
    codec='libx264',
    pix_fmt='yuv420p',
    times=None,
    rate=10,
    prepare=None,
    tone=None,
    codec_options=None,
    **options,
):
    """``times`` are milliseconds, ``prepare`` may change the stream, and ``tone`` is at 48 kHz."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), 'w', container_options=options) as container:
        stream = container.add_stream(codec, rate=rate, options=codec_options)
        stream.codec_context.height, stream.codec_context.width = frames.shape[1:3]
        stream.codec_context.pix_fmt = pix_fmt
        if times:
            stream.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        if tone is not None:
            audio = container.add_stream('aac', rate=48_000, layout='mono')
            sound = av.AudioFrame.from_ndarray(tone[None].astype(np.float32), 'fltp', 'mono')
            sound.rate, sound.pts = 48_000, 0
            container.mux([*audio.encode(sound), *audio.encode()])
        for index, pixels in enumerate(frames):
            layout = 'rgba' if pixels.shape[-1] == 4 else 'rgb24'
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format=layout)
            if times:
                frame.pts, frame.time_base = times[index], Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def decoded(path, layout='rgb24'):
    """Every frame, by PyAV alone."""
    with av.open(str(path)) as container:
        return np.stack([frame.to_ndarray(format=layout) for frame in container.decode(video=0)])


def segmentation(text, masks, **notes):
    """A result with these (T, H, W) masks."""

    return Segmentation(text, MaskTrack.of(masks), np.full(len(masks), 0.5), notes)


def contents(folder):
    """Each file's bytes, and False for each folder."""
    paths = folder.rglob('*')
    return {str(x.relative_to(folder)): x.is_file() and x.read_bytes() for x in paths}
