"""mmengine and mmaction2 require desktop OpenCV wheels, whose libraries slim servers lack."""

from importlib import import_module

from rvos_mm.errors import InputError

HEADLESS_CURE = 'pip install --force-reinstall --no-deps opencv-contrib-python-headless'


def explain_missing_libraries() -> None:
    """Fail with the cure, before OpenCV fails deep inside some other import."""
    try:
        import_module('cv2')
    except ImportError as error:
        if 'cannot open shared object file' not in str(error):
            raise
        raise InputError(
            f'OpenCV needs a desktop library that this machine lacks ({error}). '
            f'Switch to its server build with: {HEADLESS_CURE}'
        ) from None
