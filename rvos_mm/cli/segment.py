"""Segment the objects that sentences describe in your own videos."""

import argparse
import hashlib
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from rvos_mm.errors import ConfigError, DataError, OutputError

from .arguments import positive
from .model_options import add_model_options, load_inferencer, model_choices

if TYPE_CHECKING:
    from rvos_mm.apis import RVOSInferencer, Segmentation
    from rvos_mm.video import Footage


class Sentence(NamedTuple):
    flag: str
    text: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        'videos',
        nargs='+',
        type=_path,
        metavar='VIDEO',
        help='a video file, a folder of frames, an image, or a folder of videos',
    )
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
    parser.add_argument(
        '--min-score',
        type=_probability,
        metavar='SCORE',
        help="leave a frame empty where the object's score, from 0 to 1, is lower",
    )
    _add_frame_options(parser.add_argument_group('the frames'))
    _add_output_options(parser.add_argument_group('the results'))
    add_model_options(parser)


def _add_frame_options(group: Any) -> None:
    group.add_argument(
        '--start',
        type=_seconds,
        default=0,
        metavar='TIME',
        help='begin at this time, given in seconds or like 1:30',
    )
    group.add_argument('--end', type=_seconds, metavar='TIME', help='stop before this time')
    group.add_argument(
        '--stride', type=positive, default=1, metavar='N', help='take every Nth frame'
    )
    group.add_argument(
        '--fps',
        type=_rate,
        help='of a video, take at most this many frames a second; '
        'for a folder of frames, their rate (default: 24)',
    )


def _add_output_options(group: Any) -> None:
    group.add_argument(
        '--out',
        required=True,
        type=_path,
        metavar='DIR',
        help='the folder for the results; several videos each get a folder in it',
    )
    for flag, meaning in {
        '--cutouts': 'also save each object as transparent PNGs',
        '--alpha-video': 'also save each object as a ProRes 4444 video with alpha',
        '--youtube-vis': 'also save the frames and masks in the format of YouTube-VIS',
        '--overwrite': 'replace earlier results, but no file that you added or edited',
    }.items():
        group.add_argument(flag, action='store_true', help=meaning)
    group.add_argument(
        '--dataset',
        type=_path,
        metavar='DIR',
        help='also add the results to this dataset, to correct them and fine-tune',
    )


def run(args: argparse.Namespace) -> None:
    job, videos, failed = Job(args), _several_videos(args), []
    if videos:
        failed = job.segment_each(videos)
    else:
        job.segment(args.videos[0], args.out)
    if not failed or len(failed) < len(videos):
        from rvos_mm.apis.summary import SCORE_CAUTION

        print(SCORE_CAUTION)
    if failed:
        raise DataError(
            f'{len(failed)} of {len(videos)} videos failed: {", ".join(map(str, failed))}. '
            'Once the causes above are mended, the same command skips the finished videos.'
        )


class Job:
    """The work of one command. The model is loaded when the first video needs it."""

    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.texts = args, _by_object(args.sentences)
        self.outputs = {
            key: getattr(args, key) for key in ('cutouts', 'alpha_video', 'youtube_vis')
        }
        if args.end is not None and args.end <= args.start:
            raise ConfigError(f'--end ({args.end:g} s) must be after --start ({args.start:g} s).')
        if args.dataset and args.dataset.resolve() == args.out.resolve():
            raise ConfigError('--dataset and --out must be different folders.')

    @cached_property
    def inferencer(self) -> 'RVOSInferencer':
        return load_inferencer(self.args)

    def segment_each(self, videos: dict[str, Path]) -> list[Path]:
        """Return the videos that failed. A fault of the model or its config ends the run."""
        failed = []
        for number, (name, path) in enumerate(videos.items(), start=1):
            print(f'[{number}/{len(videos)}] {path}', flush=True)
            try:
                self.segment(path, self.args.out / name)
            except (DataError, OutputError, PermissionError) as error:
                print(f'Error: {error}', file=sys.stderr, flush=True)
                failed.append(path)
        return failed

    def segment(self, path: Path, folder: Path) -> None:
        from rvos_mm.video import open_footage

        args = self.args
        footage = open_footage(path, args.fps, args.start, args.end, args.stride)

        # Only now, so that a bad file does not wait for torch.
        from rvos_mm.apis.custom_dataset import CustomDataset, add_to_dataset
        from rvos_mm.apis.summary import summarize

        if args.dataset:
            CustomDataset(args.dataset).check()
        results = self._results(footage, folder)
        print(
            summarize(results), f'The overlay, the masks and results.json are in {folder}', sep='\n'
        )
        if args.dataset:
            print(add_to_dataset(footage, results, args.dataset, args.overwrite, progress=True))

    def _results(self, footage: 'Footage', folder: Path) -> list['Segmentation']:
        from rvos_mm.apis.results_file import EarlierResults
        from rvos_mm.apis.saving import Destination, save_results
        from rvos_mm.apis.staging import check_not_inputs

        args, request = self.args, self._request(footage)
        earlier = EarlierResults.find(folder)
        if earlier and earlier.answers(request) and not args.overwrite:
            print('Skipped, because it is done already. --overwrite would do it again.')
            return earlier.segmentations()
        labels = [text if isinstance(text, str) else ' / '.join(text) for text in self.texts]
        destination = Destination(folder, footage, labels, **self.outputs)
        check_not_inputs(folder, destination.replaceable_files(args.overwrite), self._given_files())
        results = self.inferencer(footage, self.texts, progress=True, min_score=args.min_score)
        save_results(
            footage,
            results,
            folder,
            overwrite=args.overwrite,
            settings=self.inferencer.settings,
            progress=True,
            request=request,
            **self.outputs,
        )
        return results

    def _given_files(self) -> Iterator[str]:
        """One video's earlier results may be among the other inputs."""
        for path in self.args.videos:
            yield from map(str, path.glob('*') if path.is_dir() else [path])

    def _request(self, footage: 'Footage') -> dict[str, Any]:
        """All that decides a video's results, as far as it is known without loading the model."""
        args = self.args
        model_files = [each for each in (args.checkpoint, args.config) if each]
        return dict(
            texts=self.texts,
            **{key: getattr(args, key) for key in ('start', 'end', 'stride', 'fps', 'min_score')},
            **model_choices(args),
            **self.outputs,
            inputs=_version_of([*footage.paths, *model_files]),
        )


def _several_videos(args: argparse.Namespace) -> dict[str, Path]:
    """The videos by the names of their folders, or none if one video was given by its own path."""
    from rvos_mm.video.finding import name_videos, videos_in

    outputs = [each.resolve() for each in (args.out, args.dataset) if each]

    def is_output(folder: Path) -> bool:
        return folder.resolve() in outputs or (folder / 'results.json').exists()

    inside = [videos_in(path, is_output) for path in args.videos]
    if inside == [[]]:
        return {}
    given = zip(args.videos, inside, strict=True)
    return name_videos([video for path, videos in given for video in videos or [path]])


def _version_of(paths: Iterable[str]) -> str:
    """It changes with the name, the size or the time of change of any of these files."""
    digest = hashlib.sha256()
    for path in (Path(each).expanduser() for each in paths):
        with suppress(OSError):  # weights and configs also have names that are no paths
            status = path.stat()
            digest.update(ascii((path.name, status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()[:16]


def _by_object(sentences: list[Sentence]) -> list[str | list[str]]:
    if sentences[0].flag == '--also':
        raise ConfigError('--also must follow the --text of its object.')
    groups: list[list[str]] = []
    for flag, text in sentences:
        if not text.strip():
            raise ConfigError(f'A {flag} is empty. Give a sentence, such as "the dog on the left".')
        if flag == '--text':
            groups.append([])
        groups[-1].append(text)
    return [group if len(group) > 1 else group[0] for group in groups]


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _seconds(text: str) -> float:
    if not re.fullmatch(r'(\d+:){0,2}(\d+\.?\d*|\.\d+)', text):
        raise argparse.ArgumentTypeError(f'{text!r} is not a time like 12.5, 1:30 or 1:02:30')
    return sum(float(part) * 60**place for place, part in enumerate(reversed(text.split(':'))))


def _rate(text: str) -> float:
    with suppress(ValueError, ArithmeticError):
        if (rate := float(Fraction(text))) > 0:
            return rate
    raise argparse.ArgumentTypeError(f'{text!r} is not a rate like 25, 29.97 or 30000/1001')


def _probability(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError(f'{text!r} is not a number from 0 to 1')
