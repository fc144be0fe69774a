"""Device selection and hardware capabilities."""

import torch


def select_device() -> torch.device:
    """Select the default device for inference and training.

    Returns:
        The accelerator if one is available, else the CPU.
    """
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def supports_bf16(device: torch.device) -> bool:
    """Check for bf16 matrix multiplication in hardware. Emulated bf16 is slower than fp32.

    Args:
        device: the device to check.

    Returns:
        Whether `device` is a CUDA device or an x86 CPU with native bf16 instructions.
    """
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return device.type == "cpu" and any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
