"""Compile a kernel in memory, and run it in torch's thread pool."""

import ctypes
import struct
from collections.abc import Callable
from functools import cache
from pathlib import Path
from threading import Lock

import torch
from llvmlite import binding

from .builder import KERNEL_NAME, KernelBuilder

_compilation_lock = Lock()  # LLVM's global context is not thread-safe


class Kernel:
    """Machine code for the host CPU.

    Args:
        builder: contains the kernel's body, without the final return.
    """

    def __init__(self, builder: KernelBuilder) -> None:
        builder.builder.ret_void()
        with _compilation_lock:
            binding.initialize_native_target()
            binding.initialize_native_asmprinter()
            machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
                cpu=binding.get_host_cpu_name(), features=get_host_features().flatten(), jit=True
            )
            self._engine = binding.create_mcjit_compiler(optimize_module(str(builder.module), machine), machine)
            self._address = self._engine.get_function_address(KERNEL_NAME)
        self._run_in_parallel = _load_parallel_for()

    def __call__(self, task_count: int, min_tasks_per_thread: int, *arguments: int) -> None:
        """Run all tasks, without the GIL. The caller keeps the tensors alive whose addresses are in `arguments`."""
        packed_arguments = struct.pack(f"{len(arguments)}q", *arguments)
        if self._run_in_parallel(0, task_count, min_tasks_per_thread, self._address, packed_arguments):
            raise RuntimeError(f"torch_parallel_for failed for task_count={task_count}.")


def optimize_module(source: str, machine: binding.TargetMachine) -> binding.ModuleRef:
    """Parse LLVM IR and move its variables to registers. Kernels are already vectorized and unrolled."""
    module = binding.parse_assembly(source)
    module.triple = machine.triple
    module.data_layout = str(machine.target_data)
    module.verify()
    passes = binding.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_instruction_combine_pass()
    passes.run(module, binding.create_pass_builder(machine, binding.create_pipeline_tuning_options()))
    return module


@cache
def get_host_features() -> binding.targets.FeatureMap:
    """Return whether the host supports each of LLVM's CPU features. It has none if it forbids generated code."""
    try:
        binding.check_jit_execution()
    except OSError:
        return binding.targets.FeatureMap()
    features = binding.get_host_cpu_features()
    if torch.cpu.get_capabilities().get("dot"):  # LLVM does not detect the features of ARM on every operating system
        features["dotprod"] = True
    return features


@cache
def _load_parallel_for() -> Callable[..., int]:
    """Load `torch_parallel_for` of torch's stable C interface. A second thread pool would contend with torch's."""
    paths = Path(torch.__file__).with_name("lib").glob("*torch_cpu.*")
    function = ctypes.CDLL(str(next(path for path in paths if path.suffix != ".lib"))).torch_parallel_for
    function.argtypes = [*[ctypes.c_int64] * 3, ctypes.c_void_p, ctypes.c_char_p]
    return function
