"""A Gradio page over the inferencer."""

import shutil
from pathlib import Path
from tempfile import mkdtemp

import gradio as gr
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from rvos_mm.errors import ConfigError, DataError, InputError
from rvos_mm.video import open_footage

from .inferencer import RVOSInferencer
from .saving import save_results
from .summary import SCORE_CAUTION, name_model, summarize

LOOPBACK = '127.0.0.1'
MAX_UPLOAD = '16gb'


def build_page(inferencer: RVOSInferencer, folder: Path) -> gr.Blocks:
    """Each run's results are written under ``folder``, from which Gradio serves them."""

    def segment(
        upload: str | None,
        sentences: str,
        fps: float | None,
        min_score: float,
        _: gr.Progress = gr.Progress(track_tqdm=True),  # noqa: B008  (Gradio finds it here)
    ) -> tuple[object, ...]:
        out = Path(mkdtemp(dir=folder)) / 'results'
        try:
            texts = [line.strip() for line in sentences.splitlines() if line.strip()]
            if not (upload and texts):
                raise DataError('Drop a video, and type a sentence about an object in it.')
            footage = open_footage(upload, fps or None)
            results = inferencer(footage, texts, progress=True, min_score=min_score or None)
            save_results(footage, results, out, settings=inferencer.settings, progress=True)
        except InputError as error:
            # In a text box, because Gradio's own notices would take a file's name for HTML.
            message = str(error).replace(f'{Path(upload).parent}/', '') if upload else str(error)
            return *_overlays(out), message, gr.DownloadButton(value=None, interactive=False)
        archive = shutil.make_archive(str(out), 'zip', out)
        summary = '\n\n'.join([summarize(results), SCORE_CAUTION, name_model(inferencer.settings)])
        return *_overlays(out), summary, gr.DownloadButton(value=archive, interactive=True)

    with gr.Blocks(title='rvos_mm', analytics_enabled=False) as page:
        gr.Markdown('# Segment a video by a sentence')
        with gr.Row():
            with gr.Column(scale=2):
                inputs = [
                    gr.File(label='A video or an image', height=160),
                    gr.Textbox(
                        label='One sentence for each object, each on its own line',
                        placeholder='the dog on the left',
                        lines=3,
                    ),
                ]
                with gr.Accordion('Options', open=False):
                    inputs += [
                        gr.Number(0, label='Frames a second to take (0 takes all)', minimum=0),
                        gr.Slider(0, 1, 0, step=0.05, label='Leave frames empty below this score'),
                    ]
                start = gr.Button('Segment', variant='primary')
            with gr.Column(scale=3):
                outputs = [
                    gr.Video(show_label=False, interactive=False, loop=True, buttons=['download']),
                    gr.Image(
                        show_label=False, interactive=False, visible=False, buttons=['download']
                    ),
                    gr.Textbox(label='Summary', interactive=False, lines=3),
                    gr.DownloadButton('Download the masks', interactive=False),
                ]
        start.click(segment, inputs, outputs, api_name='segment', show_progress_on=outputs[2])
    return page


def serve(page: gr.Blocks, port: int | None = None) -> str:
    """Serve the page to this machine alone, whatever Gradio's variables say. Return its address."""
    hosts = Middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, 'localhost'])
    try:
        _, address, _ = page.launch(
            server_name=LOOPBACK,
            server_port=port,
            share=False,
            ssr_mode=False,
            mcp_server=False,
            run_history=False,
            enable_monitoring=False,
            footer_links=[],
            max_file_size=MAX_UPLOAD,
            app_kwargs=dict(middleware=[hosts]),
            prevent_thread_lock=True,
            quiet=True,
        )
    except (OSError, OverflowError) as error:
        raise ConfigError(
            f'Port {port or 7860} is not free. Choose another with --port.'
        ) from error
    return address


def _overlays(folder: Path) -> tuple[gr.Video, gr.Image]:
    video, image = (
        str(path) if (path := folder / name).exists() else None
        for name in ('overlay.mp4', 'overlay.png')
    )
    return gr.Video(video, visible=not image), gr.Image(image, visible=bool(image))
