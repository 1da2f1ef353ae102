# Sourced by the scripts that must work in a fresh clone. It enters the repository, makes .venv
# unless an environment is active, and installs the package unless it is up to date.
cd "$(dirname "${BASH_SOURCE[0]}")/.."

if [[ -z ${VIRTUAL_ENV:-} && -z ${CONDA_PREFIX:-} ]]; then
    [[ -x .venv/bin/pip ]] || python3 -m venv .venv
    source .venv/bin/activate
fi

stamp="${VIRTUAL_ENV:-$CONDA_PREFIX}/.rvos_mm_installed"
wanted="$PWD $(cksum < pyproject.toml)"
if [[ $(cat "$stamp" 2> /dev/null) != "$wanted" ]]; then
    python -m pip install --editable '.[dev]'
    # OpenMMLab asks for desktop OpenCV, which needs libraries that slim servers lack.
    if ! python -c 'import cv2' 2> /dev/null; then
        python -m pip install --force-reinstall --no-deps opencv-contrib-python-headless
    fi
    echo "$wanted" > "$stamp"
fi
