"""Results as text, the same on a terminal and in the manual."""

HEADINGS = ["Case", "gramfit", "Compared with", "Its time", "Ratio", "Memory", "Of limit"]


def duration(seconds):
    for size, unit in ((1, "s"), (1e-3, "ms")):
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-6:.3g} µs"


def cells(result):
    share = result["share_of_limit"]
    return [
        result["name"],
        duration(result["seconds"]),
        result["rival"],
        duration(result["rival_seconds"]),
        f"{result['ratio']:.2f}×",
        f"{'' if result['peak_is_whole_process'] else '+'}{result['peak_bytes'] / 1e6:.0f} MB",
        f"{share:.0%}" if share else "",
    ]


def markdown(headings, rows, text_columns=(0,)):
    rule = ["---" if j in text_columns else "--:" for j in range(len(headings))]
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, rule, *rows])


def hardware(machine):
    return (
        f"{machine['cpu']}, {machine['threads']} threads, which read "
        f"{machine['bandwidth'] / 1e9:.0f} GB/s and peak at {machine['flops'] / 1e9:.0f} GFLOP/s. "
        f"gramfit ran its {machine['instruction_set']} core, and OpenBLAS its "
        f"{machine['blas_kernel']} kernel."
    )
