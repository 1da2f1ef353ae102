"""Open a page on this machine, on which to drop a video and type a sentence."""

import argparse
import os
import threading
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from rvos_mm.errors import ConfigError

from .arguments import positive
from .model_options import add_model_options, load_inferencer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--port', type=positive, help='the port to serve on (default: the first free one from 7860)'
    )
    add_model_options(parser)


def run(args: argparse.Namespace) -> None:
    if find_spec('gradio') is None:
        raise ConfigError('The demo needs Gradio. Install it with: pip install "gradio>=6.34,<7"')
    with TemporaryDirectory(prefix='rvos_mm-demo-') as folder:
        # Gradio would otherwise keep every upload, in a folder that all users share.
        os.environ.update(GRADIO_TEMP_DIR=folder, GRADIO_ANALYTICS_ENABLED='False')
        from rvos_mm.apis.demo_page import build_page, serve

        page = build_page(load_inferencer(args), Path(folder))
        try:
            print(f'Open {serve(page, args.port)} in a browser. Ctrl-C stops the demo.', flush=True)
            threading.Event().wait()
        finally:
            page.close(verbose=False)
