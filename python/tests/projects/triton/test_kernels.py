import torch
from kernels import scale


def test_scale():
    source = torch.arange(5 * 256, device="cuda", dtype=torch.int32).reshape(5, 256)
    target = torch.zeros_like(source)
    scale[(5,)](source, target, 100, NEGATE=False, BLOCK=256)
    expected = [source[p] * (3 if p < 2 else 1) * 8 + p for p in range(4)] + [source[4] * 0]
    assert torch.equal(target, torch.stack(expected))
