"""Signals and closed pipes end a command without a traceback or leftovers."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.helpers import REPOSITORY

# A command that is writing a file. It prints when it is, and goes on printing.
WRITER = """
import argparse, logging, pathlib, sys, time
from rvos_mm.cli import run_command
from rvos_mm.files import whole_or_absent

class SlowToGo:
    def __del__(self):
        print('ready', flush=True)
        time.sleep(60)

def run(args):
    logging.basicConfig(stream=sys.stdout, format='%(message)s')
    with whole_or_absent(pathlib.Path('out')) as partial:
        partial.touch()
        if 'in-finalizer' in sys.argv:
            SlowToGo()
        for _ in range(6000):
            logging.warning('ready')
            time.sleep(0.01)

run_command(run, argparse.Namespace())
"""


@pytest.fixture
def short_folder():
    """A loader's workers hang if the path of their socket in TMPDIR passes 107 bytes."""
    with TemporaryDirectory() as folder:
        yield folder


@pytest.fixture
def start_until(tmp_path, short_folder):
    """Starts a command in a group of its own, as a shell does, and reads up to a given line."""
    started = []

    def start(text, *command):
        (tmp_path / 'temp').symlink_to(short_folder)
        path = f'{Path(sys.executable).parent}{os.pathsep}{os.environ["PATH"]}'
        variables = dict(PATH=path, PYTHONPATH=str(REPOSITORY), TMPDIR=short_folder)
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=tmp_path,
            env=dict(os.environ, CUDA_VISIBLE_DEVICES='', **variables),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        started.append(process)
        assert any(text in line for line in process.stdout), process.stderr.read()
        return process

    yield start
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize(
    ('number', 'place'),
    [
        (signal.SIGINT, ''),
        (signal.SIGTERM, ''),
        (signal.SIGPIPE, ''),
        (signal.SIGTERM, 'in-finalizer'),
    ],
)
def test_a_stopped_command_is_silent_and_leaves_no_file(start_until, tmp_path, number, place):
    process = start_until('ready', sys.executable, '-c', WRITER, place)
    if number == signal.SIGPIPE:
        process.stdout.close()
    else:
        process.send_signal(number)
    assert process.wait(timeout=30) == 128 + number
    assert process.stderr.read() == ''
    assert [path.name for path in tmp_path.iterdir()] == ['temp']


@pytest.mark.parametrize('unbuffered', ['', '1'])
def test_printing_into_a_closed_pipe_is_silent(unbuffered):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, '-m', 'rvos_mm', 'models']
    variables = dict(os.environ, PYTHONUNBUFFERED=unbuffered)
    ended = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, env=variables)
    os.close(writing)
    assert (ended.returncode, ended.stderr) == (128 + signal.SIGPIPE, b'')


def test_a_stopped_launcher_ends_its_processes_and_their_workers(
    start_until, tiny_config_file, tmp_path
):
    options = ['--cfg-options', 'train_dataloader.num_workers=1', 'train_cfg.max_epochs=1000']
    options += ['train_cfg.steps_per_epoch=1000', 'default_hooks.logger.interval=1']
    launch = ['bash', REPOSITORY / 'tools/dist_train.sh', tiny_config_file, 2]
    process = start_until('Epoch(train)', *launch, *options)
    process.terminate()
    _, errors = process.communicate(timeout=60)  # which waits for all that share the pipes
    assert process.returncode == 128 + signal.SIGTERM
    assert 'Traceback' not in errors
    assert [
        path.name for path in (tmp_path / 'temp').iterdir() if 'inductor' not in path.name
    ] == []
