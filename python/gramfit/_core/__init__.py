"""The C++ core, built for the best instruction set that this CPU has, or for GRAMFIT_ISA."""

import importlib
import os

from ._cpu import instruction_sets

instruction_set = os.environ.get("GRAMFIT_ISA") or instruction_sets()[0]
if instruction_set not in instruction_sets():
    raise ImportError(
        f"GRAMFIT_ISA is {instruction_set!r}, but this CPU runs only "
        f"{', '.join(instruction_sets())}. Unset it, or choose one of those."
    )

# Every 64-bit Arm CPU has NEON, so there it is the baseline.
_module = importlib.import_module(f"._{instruction_set.replace('neon', 'baseline')}", __name__)
globals().update({name: value for name, value in vars(_module).items() if name[0] != "_"})
