"""Pretrained timm models. This module is imported only when one is needed."""

from collections.abc import Callable, Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from repro.data.images import open_image
from repro.support import resources
from repro.support.errors import InputError, UnavailableError, require_known, unknown

try:
    import timm
    import torch
    from torch import nn
except (ImportError, OSError, RuntimeError) as error:  # as with torchvision of another build
    raise UnavailableError(
        f"timm is installed, but fails to import ({error}): "
        "run pip install '.[deep]' in the checkout, in a new environment"
    ) from error

BATCH = {"cpu": 8, "cuda": 64}
POOLED_PIXELS = 2**18  # of a batch


class TappedModel:
    """The outputs of two of a model's modules, for the deep views."""

    def __init__(
        self, name: str, layers: Sequence[str], weights: str | None, device: str | None
    ) -> None:
        self.device, self.model = _device(device), load_model(name, weights).eval()
        self.model.to(self.device, memory_format=torch.channels_last)
        self.prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(self.model))
        self.tapped: dict[int, Any] = {}
        self.batch_size = BATCH.get(self.device.type, 8)
        modules = dict(self.model.named_modules())
        for view, layer in enumerate(layers):
            require_known(f"layer of {name}", [layer], modules)
            modules[layer].register_forward_hook(partial(self._tap, view))

    def _tap(self, view: int, module: Any, inputs: Any, output: Any) -> None:
        """Places or tokens are averaged. The mean is a copy, safe from later in-place layers."""
        if not torch.is_tensor(output):
            raise InputError("a layer of views.layers gives no single tensor: choose another")
        if self._has_channels_last(module, output):
            # Swin's attention lists each image's windows along the first axis.
            mean = output.reshape(self.batch_size, -1, output.shape[-1]).mean(dim=1)
        else:
            mean = output.reshape(*output.shape[:2], -1).mean(dim=2)
        self.tapped[view] = mean.cpu().numpy()

    def _has_channels_last(self, module: Any, output: Any) -> bool:
        """Tokens are (n, tokens, channels). Maps are square, so the odd axis is the channels'."""
        if output.ndim != 4:
            return bool(output.ndim == 3)
        _, first, middle, last = output.shape
        if (first == middle) != (middle == last):
            return bool(first == middle)
        is_linear, is_convolution = (isinstance(module, k) for k in (nn.Linear, nn.Conv2d))
        return is_linear or (not is_convolution and getattr(self.model, "output_fmt", "") == "NHWC")

    def features(self, images: np.ndarray) -> np.ndarray:
        """float32 (n, length, 2) from uint8 images or their paths."""
        torch.backends.cudnn.allow_tf32 = False  # so that a GPU agrees with a CPU
        return _in_batches(self._forward, images, self.batch_size)

    def _forward(self, images: np.ndarray) -> np.ndarray:
        batch = torch.stack([self.prepare(_picture(image)) for image in images])
        self.model(batch.to(self.device, memory_format=torch.channels_last))
        if self.tapped[0].shape != self.tapped[1].shape:
            raise InputError("the two views.layers differ in width: choose two of the same")
        return np.stack([self.tapped[0], self.tapped[1]], axis=2)


class PooledModel:
    """A model's features before its classifier, of byte images brought to `side`."""

    def __init__(self, name: str, weights: str | None, side: int) -> None:
        self.model, self.side = load_model(name, weights).eval(), side
        self.model.reset_classifier(0)
        self.digest = _digest(self.model)
        if hasattr(self.model, "set_input_size"):
            self.model.set_input_size(img_size=(side, side))
        elif self.model.pretrained_cfg.get("fixed_input_size"):
            self.side = self.model.pretrained_cfg["input_size"][-1]
        self.model.to(memory_format=torch.channels_last)
        scaling = (self.model.pretrained_cfg[key] for key in ("mean", "std"))
        self.mean, self.std = (255 * torch.tensor(values)[:, None, None] for values in scaling)
        self.width = self.features(np.zeros((1, side, side, 1), np.uint8)).shape[1]

    def features(self, images: np.ndarray) -> np.ndarray:
        return _in_batches(self._forward, images, max(1, POOLED_PIXELS // self.side**2))

    def _forward(self, images: np.ndarray) -> np.ndarray:
        pixels = torch.tensor(images, dtype=torch.float32).permute(0, 3, 1, 2)
        shrinks = max(images.shape[1:3]) > self.side
        batch = (pixels - self.mean) / self.std
        batch = nn.functional.interpolate(batch, self.side, mode="bilinear", antialias=shrinks)
        maps = self.model.forward_features(batch.contiguous(memory_format=torch.channels_last))
        has_tokens = torch.is_tensor(maps) and maps.ndim == 3  # CrossViT gives a list
        if has_tokens and (first := getattr(self.model, "num_prefix_tokens", 0)):
            return torch.cat([maps[:, 0], maps[:, first:].mean(dim=1)], dim=1).numpy()
        return self.model.forward_head(maps).numpy()


def _device(name: str | None) -> Any:
    """By default a GPU, of NVIDIA or of Apple, if there is one."""
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    choices = [kind for kind, is_present in present.items() if is_present]
    choices += [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    if name is not None and name not in choices:
        raise InputError(f"views.device={name} is not on this machine: use {' or '.join(choices)}")
    return torch.device(name or choices[0])


def _require_known(name: str) -> None:
    architecture, _, tag = name.removeprefix("timm/").partition(".")
    if not timm.is_model(architecture):
        raise unknown("backbone", name, timm.list_models())
    known = timm.list_pretrained(f"{architecture}.*") if tag else []
    if tag and f"{architecture}.{tag}" not in known:
        raise unknown("backbone", name, known or [architecture])


def _in_batches(forward: Callable[[np.ndarray], Any], images: np.ndarray, size: int) -> np.ndarray:
    """The last is filled up: torch rounds by a batch's size, and features must not depend on it."""
    torch.set_num_threads(resources.current().threads)
    rows = np.arange(-(-len(images) // size) * size).clip(max=len(images) - 1).reshape(-1, size)
    with torch.inference_mode():
        return np.concatenate([forward(images[batch]) for batch in rows])[: len(images)]


def _digest(model: Any) -> str:
    """SHA-256 of the weights' values, whatever file they came in."""
    content = sha256()
    for _, tensor in sorted(model.state_dict().items()):
        content.update(tensor.contiguous().numpy().tobytes())
    return content.hexdigest()


def _picture(image: Any) -> Image.Image:
    return (
        open_image(Path(image), "RGB")
        if np.ndim(image) == 0
        else Image.fromarray(image).convert("RGB")
    )


def load_model(name: str, weights: str | None) -> Any:
    from repro.data.sources import offline

    _require_known(name)
    if weights:
        try:
            return timm.create_model(
                name, pretrained=True, pretrained_cfg_overlay={"file": weights}
            )
        except Exception as error:  # torch and safetensors raise many kinds
            raise InputError(
                f"{weights} does not hold weights of {name}: check views.weights"
            ) from error
    if offline():
        from huggingface_hub import constants

        constants.HF_HUB_OFFLINE = True
    try:
        return timm.create_model(name, pretrained=True)
    except Exception as error:
        raise UnavailableError(
            f"the weights of {name} could not be had: run once with the Hugging Face hub in reach "
            "and REPRO_OFFLINE unset. A deep view can also read a file: get model.safetensors from "
            f"https://huggingface.co/timm/{name.removeprefix('timm/')} and set views.weights to it"
        ) from error
