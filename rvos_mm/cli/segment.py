"""Segment the objects that sentences describe in your own video."""

import argparse
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rvos_mm.errors import ConfigError

from .arguments import CHECKPOINT_HELP, add_optional_config, positive


class Sentence(NamedTuple):
    flag: str
    text: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('video', help='a video file, a folder of frames, or an image')
    for flag, meaning in {
        '--text': 'a sentence about an object; repeat it for more objects',
        '--also': 'another sentence about the object of the --text before it',
    }.items():
        parser.add_argument(
            flag,
            dest='sentences',
            action='append',
            type=partial(Sentence, flag),
            required=flag == '--text',
            metavar='SENTENCE',
            help=meaning,
        )
    parser.add_argument('--checkpoint', required=True, metavar='FILE', help=CHECKPOINT_HELP)
    parser.add_argument('--out', required=True, type=Path, metavar='DIR', help='for the results')
    parser.add_argument('--cutouts', action='store_true', help='also save transparent cut-outs')
    parser.add_argument('--overwrite', action='store_true', help='replace earlier results')
    parser.add_argument('--fps', type=positive, default=24, help='of a folder of frames')
    parser.add_argument('--device', help='such as cpu or cuda:1 (default: a GPU if there is one)')
    add_optional_config(parser)


def run(args: argparse.Namespace) -> None:
    from rvos_mm.video import open_footage

    texts = _by_object(args.sentences)
    footage = open_footage(args.video, args.fps)
    next(iter(footage))  # a bad file should not wait for the model

    from rvos_mm.apis import RVOSInferencer, save_results
    from rvos_mm.apis.saving import check_destination

    check_destination(args.out, footage.name, args.overwrite)
    inferencer = RVOSInferencer(args.config, args.checkpoint, args.device, dict(args.cfg_options))
    settings, device = inferencer.settings, inferencer.model.data_preprocessor.device
    print(f'{settings["model"]} on {device}. Recipe: {settings["recipe"]}.', flush=True)
    results = inferencer(footage, texts, progress=True)
    save_results(footage, results, args.out, args.cutouts, args.overwrite, settings, progress=True)
    for result in results:
        print(f'Score {result.score:.2f}: {result.label}')
    print(f'The overlay, the masks and results.json are in {args.out}')


def _by_object(sentences: list[Sentence]) -> list[str | list[str]]:
    if sentences[0].flag == '--also':
        raise ConfigError('--also must follow the --text of its object.')
    groups: list[list[str]] = []
    for flag, text in sentences:
        if flag == '--text':
            groups.append([])
        groups[-1].append(text)
    return [group if len(group) > 1 else group[0] for group in groups]
