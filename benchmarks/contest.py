"""Runs one case: checks that the answers agree, then times each contestant."""

import numpy as np

from . import memory, timing

OURS = "gramfit"
DECODING = "decoding alone"


def run(case, limits, budget):
    job = case.prepare()
    _, answer = timing.once(job.ours)
    peak = memory.of_command(job.command) if job.command else memory.added_by(job.ours)

    peers, disagreements = {}, {}
    for name, call in job.peers.items():
        peers[name], theirs = timing.once(call)
        difference = _difference(job.comparable(answer), job.comparable(theirs))
        if not difference <= job.tolerance:
            disagreements[name] = f"{difference:.1e}"
    # One run settles it for a peer that is far behind, unless the run may have been all warm-up.
    contending = max(3 * min(peers.values(), default=0), budget / 2)
    calls = {name: job.peers[name] for name, first in peers.items() if first <= contending}
    baseline = dict([job.baseline] if job.baseline else [])
    calls |= {OURS: job.ours} | baseline | ({DECODING: job.decoding} if job.decoding else {})
    times = timing.in_turns(calls, budget)
    ours = times[OURS]
    peers = {name: min(first, times.get(name, first)) for name, first in peers.items()}

    rivals = {name: times[name] for name in baseline} or peers
    rival = min(rivals, key=rivals.get)
    floor = max(
        job.bytes_read / limits["bandwidth"], job.flops / limits["flops"], times.get(DECODING, 0)
    )
    return {
        "name": case.name,
        "seconds": ours,
        "rival": rival,
        "rival_seconds": rivals[rival],
        "ratio": rivals[rival] / ours,
        "peak_bytes": peak,
        "peak_is_whole_process": bool(job.command),
        "share_of_limit": floor / ours or None,
        "peers": peers,
        "disagreements": disagreements,
    }


def _difference(ours, theirs):
    return np.abs(ours - theirs).max() / np.abs(theirs).max()
