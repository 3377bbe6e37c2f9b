"""Choosing the precision."""

import torch


def has_bfloat16() -> bool:
    """Whether the device that will be used computes bfloat16 natively. Emulated, it is slower than float32."""
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
