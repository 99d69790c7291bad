"""Take what a kernel returned, without running any of the submission's code."""

from typing import Any

import torch

from mirror.kernels.contestant.arena import map_tensors, tensors_in


class BadOutputError(Exception):
    """The kernel returned something that is not the board's kind of answer."""


def output_tensors(output: Any, result: Any, device: torch.device) -> list[torch.Tensor]:
    """The tensors of `output`, if it has the form of `result`."""
    with torch._C.DisableTorchFunction():
        output = map_tensors(lambda tensor: tensor, output)
        _check_form(output, result, device)
    return tensors_in(output)


def capture(output: Any, result: Any, device: torch.device) -> list[str]:
    """Copy the output to where the judge reads it. Gives its dtypes, if that changed any."""
    pairs = list(zip(tensors_in(result), output_tensors(output, result, device), strict=True))
    with torch.no_grad(), torch._C.DisableTorchFunction():
        for target, tensor in pairs:
            torch.Tensor.copy_(target, tensor)
        converted = any(target.dtype != tensor.dtype for target, tensor in pairs)
        return [str(tensor.dtype) for _, tensor in pairs] if converted else []


def is_unchanged(output: Any, result: Any) -> bool:
    """Whether `output` still holds what was captured from it."""
    return all(
        torch.equal(as_bytes(captured), as_bytes(torch.empty_like(captured).copy_(tensor)))
        for captured, tensor in zip(tensors_in(result), tensors_in(output), strict=True)
    )


def as_bytes(tensor: torch.Tensor) -> torch.Tensor:
    """Compared as bytes, NaN equals NaN."""
    return tensor.detach().reshape(-1).view(torch.uint8)


def _check_form(output: Any, expected: Any, device: torch.device) -> None:
    if type(expected) in (tuple, list):
        if type(output) not in (tuple, list) or len(output) != len(expected):
            raise BadOutputError(f"a {type(output).__name__}, not {len(expected)} tensors")
        for item, expected_item in zip(output, expected, strict=True):
            _check_form(item, expected_item, device)
    elif not isinstance(expected, torch.Tensor):
        raise TypeError(f"the board wants a {type(expected).__name__}, which we cannot check")
    # A subclass could put off its work until the result is read.
    elif type(output) is not torch.Tensor or output.layout is not torch.strided:
        raise BadOutputError(f"a {type(output).__name__}, not a plain tensor")
    elif output.is_quantized or output.is_nested:
        raise BadOutputError("a quantized or nested tensor, not a plain one")
    elif output.device != device:
        raise BadOutputError(f"a tensor on {output.device}, not on {device}")
    elif output.shape != expected.shape:
        raise BadOutputError(f"shape {tuple(output.shape)}, not {tuple(expected.shape)}")
