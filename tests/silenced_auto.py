"""An AutoClassifier in which some kinds of expert have no say, made through its snapshot."""

import numpy as np

import quantab

KINDS = np.repeat(["bayes", "linear", "neighbours"], [8, 4, 4])
# As in quantab/_parts/models/auto/layout.h.
HEAD = np.dtype([("weight", "<f4", 16), ("doubt", "<f4", (16, 16)), ("records", "<f4", 19), ("started", "<u4")])
FEATURE_BYTES = 152


def silenced(features, *kinds):
    started = quantab.AutoClassifier()
    started.update([0] * features, "any")  # the first label starts the mixer, and cannot yet move it
    state = started._export().state
    mixer, head = np.frombuffer(state["state"], HEAD, 1, 8)[0], np.zeros((), HEAD)
    heard = ~np.isin(KINDS, kinds)
    head["weight"], head["doubt"], head["started"] = mixer["weight"] * heard, mixer["doubt"] * heard, 1
    model = quantab.AutoClassifier()
    model._restore({**state, "labels": b"", "state": bytes(8) + head.tobytes() + bytes(features * FEATURE_BYTES)})
    return model
