"""Prints a digest of each result, so that runs with and without counters can be compared."""

import hashlib
import multiprocessing

import kernels
import torch
import triton


def show(name, tensor):
    print(name, hashlib.sha256(tensor.detach().cpu().numpy().tobytes()).hexdigest(), flush=True)


def counter():
    return torch.zeros(1, device="cuda", dtype=torch.int32)


def child():
    kernels.in_child[(1,)](counter())


def product():
    a, b = torch.randn(2, 512, 512, device="cuda", dtype=torch.float16)
    c = torch.empty_like(a)
    compiled = kernels.product[(4, 4)](a, b, c, 512, 128, 64)
    assert "wgmma" in compiled.asm["ptx"]
    torch.testing.assert_close(c, a @ b, atol=0.1, rtol=0.01)
    show("product", c)


def autotuned():
    source = torch.randn(10_000, device="cuda")
    target = torch.empty_like(source)
    kernels.squares[lambda meta: (triton.cdiv(10_000, meta["BLOCK"]),)](source, target, 10_000)
    show("autotuned", target)


def graph_under_profiler():
    count, graph = counter(), torch.cuda.CUDAGraph()
    with torch.profiler.profile() as profiler:
        kernels.replayed[(1,)](count)
        torch.cuda.synchronize()
    assert any(event.name == "replayed" for event in profiler.events())
    with torch.cuda.graph(graph):
        kernels.replayed[(1,)](count)
    for _ in range(10):
        graph.replay()
    assert count.item() == 11


def training_step():
    # Otherwise Inductor picks the order of a sum by timing, which differs between any two runs.
    torch.use_deterministic_algorithms(True, warn_only=True)
    layers = [torch.nn.Linear(64, 128), torch.nn.GELU(), torch.nn.Linear(128, 8)]
    model, inputs = torch.nn.Sequential(*layers).cuda(), torch.randn(32, 64, device="cuda")

    @torch.compile
    def loss_of(inputs, count):
        kernels.under_compile[(1,)](count)
        return model(inputs).square().mean()

    loss = loss_of(inputs, counter())
    loss.backward()
    torch.optim.SGD(model.parameters(), lr=0.1).step()
    show("loss", loss)
    show("weights", torch.cat([parameter.flatten() for parameter in model.parameters()]))


if __name__ == "__main__":
    # A forked worker ends by `_exit`.
    worker = multiprocessing.get_context("fork").Process(target=child)
    worker.start()
    worker.join()
    torch.manual_seed(0)
    product()
    autotuned()
    graph_under_profiler()
    training_step()
