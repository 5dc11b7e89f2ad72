"""Store a trained network as the tracker reads it: 8-bit weights, with every scale folded in."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from training.networks import model
from training.networks.model import Network, Norm

# How a number is held: what one level is worth, and the level that stands for zero.
Format = tuple[float, float]
SIGNED, RECTIFIED, FLOAT = (model.SIGNED_STEP, 64.0), (model.RECTIFIED_STEP, 0.0), (1.0, 0.0)


def _folded(norm: Norm) -> tuple[Tensor, Tensor]:
    scale = norm.weight / (norm.running_var + norm.eps).sqrt()
    return scale, norm.bias - norm.running_mean * scale


def _as_levels(factors: Tensor, bias: Tensor, out: Format) -> Tensor:
    """Factors above biases. Bytes are cut, not rounded, so their bias gains a half."""
    bias = bias / out[0] + out[1] + (0.0 if out == FLOAT else 0.5)
    return torch.cat([torch.atleast_2d(factors / out[0]), torch.atleast_2d(bias)])


def _product(
    name: str,
    layer: nn.Linear | nn.Conv2d,
    source: Format,
    out: Format,
    after: tuple[Tensor | float, Tensor | float] = (1.0, 0.0),
) -> dict[str, Tensor]:
    """`after` is a scale and a bias that follow the layer."""
    matrix = layer.weight.permute(0, 2, 3, 1).flatten(1) if layer.weight.ndim > 2 else layer.weight
    unit = matrix.abs().amax(1).clamp(min=1e-9) / 127
    whole = (matrix / unit[:, None]).round()
    scale = unit * source[0] * after[0]
    bias = (0 if layer.bias is None else layer.bias) * after[0] + after[1]
    return {
        name: whole.view(len(whole) // 16, 16, -1, 4).transpose(1, 2).to(torch.int8),
        name + ".affine": _as_levels(scale, bias - scale * source[1] * whole.sum(1), out),
    }


def _projection(name: str, layer: model.Projection) -> dict[str, Tensor]:
    after = (layer.scales, layer.offsets) if isinstance(layer, model.Head) else (1.0, 0.0)
    norm = _as_levels(*_folded(layer.norm), SIGNED)
    return {name + ".norm": norm} | _product(name, layer, SIGNED, FLOAT, after)


def _block(name: str, block: model.Block) -> dict[str, Tensor]:
    scale, bias = _folded(block.depthwise.norm)
    return {
        name + ".taps": _as_levels(block.depthwise.weight.flatten(1).T * scale, bias, SIGNED),
        **_product(name + ".hidden", block.hidden, SIGNED, RECTIFIED),
        **_product(name + ".out", block.out, RECTIFIED, FLOAT),
    }


def _pool(layer: model.Template | model.Descriptor) -> Tensor:
    scale, bias = _folded(layer.norm)
    return _as_levels(scale, bias + layer.places_in, SIGNED)


@torch.no_grad()
def arrays_of(network: Network) -> dict[str, np.ndarray]:
    arrays, template, descriptor = {}, network.template, network.descriptor
    formats = SIGNED, RECTIFIED, RECTIFIED, FLOAT
    for i, layer in enumerate(network.stem):
        arrays |= _product(f"stem.{i}", layer, formats[i], formats[i + 1], _folded(layer.norm))
    for name, layer in network.named_modules():
        if isinstance(layer, model.Block):
            arrays |= _block(name, layer)
        elif isinstance(layer, model.Projection):
            arrays |= _projection(name, layer)
    is_key = torch.arange(len(template.out.weight)) < len(template.out.weight) // 2
    scale = torch.where(is_key, model.HEAD_WIDTH**-0.5, 1.0)
    arrays |= {
        "aspect": network.aspect.expand(model.CELLS, -1),
        "template.pool": _pool(template),
        "template.places": functional.pad(template.places_out * scale, (0, 0, 0, 2))[None],
        **_product("template.hidden", template.hidden, SIGNED, RECTIFIED),
        **_product("template.out", template.out, RECTIFIED, FLOAT, (scale, 0.0)),
        "descriptor.pool": _pool(descriptor),
        **_product("descriptor.parts", descriptor.parts, SIGNED, RECTIFIED),
        **_product("descriptor.out", descriptor.out, RECTIFIED, FLOAT),
    }
    after = _folded(descriptor.hidden_norm)
    arrays |= _product("descriptor.hidden", descriptor.hidden, RECTIFIED, RECTIFIED, after)
    return {name: array.contiguous().numpy() for name, array in arrays.items()}
