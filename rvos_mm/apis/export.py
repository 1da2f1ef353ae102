"""A detector as a graph of plain tensors, for torch.export and ONNX."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

import torch
from torch import Tensor, nn

from rvos_mm.errors import ConfigError, OutputError
from rvos_mm.files import whole_or_absent
from rvos_mm.models import ReferringDetector

INPUTS = ('frames', 'input_ids', 'attention_mask')
OUTPUTS = ('score_logits', 'mask_logits')
TOLERANCE = 1e-3

Graph = Callable[..., Sequence[Tensor]]


class ClipGraph(nn.Module):
    """``forward_clip`` from token ids, with one expression for each object."""

    def __init__(self, model: ReferringDetector) -> None:
        super().__init__()
        self.model = model

    def forward(
        self, frames: Tensor, input_ids: Tensor, attention_mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        """``frames`` is (T, 3, H, W), normalised; the others are (E, S)."""
        text = self.model.text_encoder.encode_tokens(input_ids, attention_mask)
        if self.model.expression_fusion is not None:
            text = self.model.expression_fusion(text, [1] * len(input_ids))
        candidates = self.model.decode_clip(frames, text)
        return candidates.score_logits[0], self.model.draw_masks(candidates)[0]


@torch.no_grad()
def export_model(
    model: ReferringDetector, path: Path, clip: Sequence[int], texts: int = 1, tokens: int = 32
) -> float:
    """Write a ``.pt2`` or ``.onnx`` file for a ``clip`` of size (T, H, W), if it proves right.

    Returns:
        The largest error of the file's outputs on new inputs, relative to the largest output.
    """
    if path.suffix == '.onnx' and not (find_spec('onnxscript') and find_spec('onnxruntime')):
        raise ConfigError('ONNX needs two more packages: pip install onnxscript onnxruntime')
    graph = ClipGraph(model).eval()
    example, trial = (
        _inputs(model, clip, [text] * texts, tokens)
        for text in ('a dog', 'the red circle that is moving left')
    )
    expected = graph(*trial)  # first, so that the tables cached by size hold real numbers
    program = torch.export.export(graph, example)
    with whole_or_absent(path, replace=False) as partial:
        saved = (_save_onnx if path.suffix == '.onnx' else _save_program)(program, partial)
        pairs = zip(saved(*trial), expected, strict=True)
        error = float(torch.stack([(a - b).abs().max() / b.abs().max() for a, b in pairs]).max())
        if not error <= TOLERANCE:
            raise OutputError(f'{path} is not written: it differs by {error:.1e} from the model.')
    return error


def _inputs(
    model: ReferringDetector, clip: Sequence[int], texts: list[str], length: int
) -> tuple[Tensor, ...]:
    tokenizer = model.text_encoder.tokenizer
    if not 3 <= length <= tokenizer.model_max_length:
        raise ConfigError(f'An expression takes 3 to {tokenizer.model_max_length} tokens.')
    tokens = tokenizer(
        texts, padding='max_length', truncation=True, max_length=length, return_tensors='pt'
    )
    return torch.randn(clip[0], 3, *clip[1:]), tokens.input_ids, tokens.attention_mask


def _save_program(program: torch.export.ExportedProgram, path: Path) -> Graph:
    with path.open('w+b') as file:
        torch.export.save(program, file)
        file.seek(0)
        return torch.export.load(file).module()


def _save_onnx(program: torch.export.ExportedProgram, path: Path) -> Graph:
    from onnxruntime import InferenceSession

    onnx = torch.onnx.export(program, input_names=INPUTS, output_names=OUTPUTS, verbose=False)
    assert onnx is not None
    path.write_bytes(onnx.model_proto.SerializeToString())
    session = InferenceSession(path, providers=['CPUExecutionProvider'])

    def run(*inputs: Tensor) -> list[Tensor]:
        feed = {name: tensor.numpy() for name, tensor in zip(INPUTS, inputs, strict=True)}
        return [torch.from_numpy(output) for output in session.run(None, feed)]

    return run
