"""Runs the networks under torch.compile with CUDA graphs, from NumPy inputs to a NumPy result."""

from collections.abc import Callable
from functools import partial

import torch
from networks import CACHE_SHAPES, GENERATED_TOKENS, LEARNING_RATE, Array, Network, Weights, replay
from torch.nn import functional

DEVICE = "cpu"
compile_with_graphs = partial(torch.compile, mode="reduce-overhead", dynamic=False)


class Ops:
    relu, relu6, silu = functional.relu, functional.relu6, functional.silu
    gelu, tanh_gelu = functional.gelu, partial(functional.gelu, approximate="tanh")
    sigmoid, softmax, linear = torch.sigmoid, torch.softmax, functional.linear
    stack, concat = torch.stack, torch.cat
    # A process runs one network, which has at most one.
    recurrent: Array = None

    @staticmethod
    def arange(count: int) -> Array:
        return torch.arange(count, device=DEVICE)

    @staticmethod
    def embed(table: Array, ids: Array) -> Array:
        return functional.embedding(ids, table)

    @staticmethod
    def layer_norm(x: Array, scale: Array, shift: Array) -> Array:
        return functional.layer_norm(x, scale.shape, scale, shift, 1e-3)

    @staticmethod
    def conv(x: Array, kernel: Array, stride: int, groups: int) -> Array:
        # These views are in PyTorch's channels_last format.
        x, kernel = x.movedim(3, 1), kernel.movedim(3, 1)
        padding = kernel.shape[2] // 2
        return functional.conv2d(x, kernel, None, stride, padding, 1, groups).movedim(1, 3)

    @staticmethod
    def max_pool(x: Array) -> Array:
        return functional.max_pool2d(x.movedim(3, 1), 3, 2, 1).movedim(1, 3)

    @staticmethod
    def attend(q: Array, k: Array, v: Array, visible: Array = None, causal: bool = False) -> Array:
        q, k, v = q.transpose(1, 2), k.transpose(1, 2), v.transpose(1, 2)
        mixed = functional.scaled_dot_product_attention(q, k, v, visible, is_causal=causal)
        return mixed.transpose(1, 2)

    @staticmethod
    def store(cache: Array, position: Array, value: Array) -> Array:
        return cache.index_copy_(1, position, value)

    @staticmethod
    def cross_entropy(logits: Array, labels: Array) -> Array:
        flat = functional.cross_entropy(
            logits.flatten(0, 1), labels.flatten().long(), reduction="none"
        )
        return flat.reshape(labels.shape)

    @staticmethod
    def lstm(w: Weights, x: Array, units: int, depth: int) -> Array:
        """nn.LSTM, which torch.compile leaves to cuDNN. A loop of cells would be unrolled."""
        if Ops.recurrent is None:
            Ops.recurrent = torch.nn.LSTM(x.shape[-1], units, depth, batch_first=True).to(DEVICE)
        return Ops.recurrent(x)[0]


def configure(device: str, precision: str) -> None:
    global DEVICE
    DEVICE = "cuda" if device == "gpu" else "cpu"
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = precision == "tf32"
    torch.backends.cudnn.benchmark = True
    torch.set_grad_enabled(False)


def upload(arrays: list[Array]) -> list[Array]:
    return [torch.from_numpy(array).to(DEVICE) for array in arrays]


def static(tensor: Array) -> Array:
    """Lets a CUDA graph use the tensor where it is, and not copy it in every run."""
    torch._dynamo.mark_static_address(tensor)
    return tensor


def make_weights(network: Network, draw: Weights, *inputs: Array) -> list[Array]:
    weights = []

    def record(*shape: int) -> Array:
        weights.append(static(torch.nn.Parameter(*upload([draw(*shape)]))))
        return weights[-1]

    network(Ops, record, *inputs)
    return weights


def infer(network: Network, draw: Weights, inputs: list[Array]) -> Callable[[], Array]:
    def run() -> Array:
        torch.compiler.cudagraph_mark_step_begin()
        return compiled(*upload(inputs)).cpu().numpy()

    weights = make_weights(network, draw, *upload(inputs))
    compiled = compile_with_graphs(lambda *inputs: network(Ops, replay(weights), *inputs))
    return run


def train(network: Network, draw: Weights, inputs: list[Array]) -> Callable[[], Array]:
    def loss(*inputs: Array) -> Array:
        losses = network(Ops, replay(weights), *inputs)
        return losses.mean(), losses.detach()

    def run() -> Array:
        torch.compiler.cudagraph_mark_step_begin()
        mean, losses = compiled(*upload(inputs))
        mean.backward()
        optimizer.step()
        optimizer.zero_grad()
        return losses.cpu().numpy()

    weights = make_weights(network, draw, *upload(inputs))
    torch.set_grad_enabled(True)
    optimizer = torch.optim.SGD(weights, LEARNING_RATE, fused=True)
    compiled = compile_with_graphs(loss)
    return run


def generate(network: Network, draw: Weights, inputs: list[Array]) -> Callable[[], Array]:
    def step(token: Array, position: Array) -> Array:
        return network(Ops, replay(weights), token, position, caches)[:2]

    def run() -> Array:
        token, logits = upload(inputs)[0].long(), []
        for position in positions:
            torch.compiler.cudagraph_mark_step_begin()
            # The next replay of the graph overwrites its results.
            token, logit = (each.clone() for each in compiled(token, position))
            logits.append(logit)
        return torch.stack(logits).cpu().numpy()

    caches = [static(torch.zeros(shape, device=DEVICE)) for shape in CACHE_SHAPES]
    positions = [torch.tensor([each], device=DEVICE) for each in range(GENERATED_TOKENS)]
    weights = make_weights(network, draw, *upload(inputs), positions[0], caches)
    compiled = compile_with_graphs(step)
    return run
