# cython: language_level=3, binding=False, cdivision=True, wraparound=False, initializedcheck=False, auto_pickle=False
# cython: infer_types=True, embedsignature=True, embedsignature.format=clinic, freethreading_compatible=True
"""The compiled core. Each folder uses only those above it; docs/architecture.md is the map."""

cimport cython
cimport numpy as cnp
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_Resize
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.exc cimport PyErr_CheckSignals
from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_AsDouble
from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.object cimport PyObject, PyObject_GenericSetAttr, PyObject_Hash
from cpython.pycapsule cimport PyCapsule_New
from cpython.pystate cimport PyThreadState
from cpython.ref cimport Py_INCREF, Py_XDECREF
from cpython.sequence cimport PySequence_Fast_GET_SIZE, PySequence_Fast_ITEMS
from cpython.time cimport monotonic, time as wall_clock
from cpython.unicode cimport PyUnicode_AsEncodedString, PyUnicode_DecodeUTF8, PyUnicode_FromObject, PyUnicode_GET_LENGTH
from libc.float cimport DBL_EPSILON, DBL_MAX, DBL_MIN
from libc.math cimport INFINITY, NAN, exp, fabs, frexp, isfinite, isnan, log, sqrt
from libc.stdint cimport (
    INT64_MAX, int16_t, int32_t, int64_t, intptr_t, uint8_t, uint16_t, uint32_t, uint64_t, uintptr_t,
)
from libc.stdlib cimport calloc, free, malloc, qsort, realloc
from libc.string cimport memchr, memcmp, memcpy, memmove, memset
from quantab_api cimport (
    QUANTAB_API_VERSION, QUANTAB_BAD_X, QUANTAB_FAILED, QUANTAB_NO_GUESS, QUANTAB_OTHER_CLASS, QUANTAB_REFUSED,
    quantab_api, quantab_handle,
)

import contextlib
import copy
import enum
import itertools
import mmap
import os
import reprlib
import threading
import warnings
from collections import namedtuple
from collections.abc import Mapping, Sequence, Set
from datetime import UTC, date, datetime, timedelta
from time import sleep
from uuid import UUID, SafeUUID

import numpy as np

from quantab._parts.inputs import arrays, tables

cnp.import_array()

include "_parts/base/limits.pxi"
include "_parts/base/arithmetic.pxi"
include "_parts/base/errors.pxi"
include "_parts/base/lock.pxi"
include "_parts/base/fork.pxi"
include "_parts/base/absence.pxi"
include "_parts/base/token.pxi"
include "_parts/base/wire.pxi"
include "_parts/base/aside.pxi"
include "_parts/base/saved.pxi"
include "_parts/base/pages.pxi"
include "_parts/base/index.pxi"
include "_parts/base/roster.pxi"
include "_parts/base/calls.pxi"

include "_parts/inputs/numbers.pxi"
include "_parts/inputs/tokens.pxi"
include "_parts/inputs/columns.pxi"
include "_parts/inputs/times.pxi"
include "_parts/inputs/encoding.pxi"
include "_parts/inputs/token_column.pxi"
include "_parts/inputs/input.pxi"
include "_parts/inputs/rows.pxi"
include "_parts/inputs/field_hash.pxi"
include "_parts/inputs/field_values.pxi"
include "_parts/inputs/field_words.pxi"
include "_parts/inputs/fields.pxi"
include "_parts/inputs/field_columns.pxi"

include "_parts/trackers/mean.pxi"
include "_parts/trackers/pair.pxi"
include "_parts/trackers/trackers.pxi"
include "_parts/trackers/moments.pxi"

include "_parts/model/labels.pxi"
include "_parts/model/state.pxi"
include "_parts/model/steps.pxi"
include "_parts/model/saving.pxi"
include "_parts/model/classifier.pxi"
include "_parts/model/learning.pxi"
include "_parts/model/model.pxi"
include "_parts/model/transaction.pxi"

include "_parts/models/anti_bayes.pxi"
include "_parts/models/nearest_mean.pxi"
include "_parts/models/auto/kernels.pxi"
include "_parts/models/auto/frame.pxi"
include "_parts/models/auto/steps.pxi"
include "_parts/models/auto/checks.pxi"
include "_parts/models/auto/auto.pxi"
include "_parts/models/naive_bayes.pxi"
include "_parts/models/pool/base.pxi"
include "_parts/models/pool/state.pxi"
include "_parts/models/pool/assign.pxi"
include "_parts/models/pool/renewal.pxi"
include "_parts/models/pool/pool.pxi"
include "_parts/models/events/steps.pxi"
include "_parts/models/events/kinds.pxi"
include "_parts/models/events/events.pxi"

include "_parts/text/word_index.pxi"
include "_parts/text/vocabulary.pxi"
include "_parts/text/words.pxi"
include "_parts/text/incidence.pxi"
include "_parts/text/corpus.pxi"
include "_parts/text/fit.pxi"
include "_parts/text/contest.pxi"
include "_parts/text/memory.pxi"
include "_parts/text/text_base.pxi"
include "_parts/text/text_input.pxi"

include "_parts/pending/buffer.pxi"
include "_parts/pending/extras.pxi"
include "_parts/pending/self_training.pxi"
include "_parts/pending/slab.pxi"
include "_parts/pending/driver.pxi"
include "_parts/pending/saved_driver.pxi"
include "_parts/pending/walks.pxi"
include "_parts/pending/moment.pxi"

include "_parts/live/outcomes.pxi"
include "_parts/live/chances.pxi"
include "_parts/live/guesses.pxi"
include "_parts/live/clock.pxi"
include "_parts/live/expiry.pxi"
include "_parts/live/delays.pxi"
include "_parts/live/early.pxi"
include "_parts/live/health/suspicion.pxi"
include "_parts/live/health/levels.pxi"
include "_parts/live/health/repeats.pxi"
include "_parts/live/health/novelty.pxi"
include "_parts/live/health/field.pxi"
include "_parts/live/health/field_watch.pxi"
include "_parts/live/health/score_watch.pxi"
include "_parts/live/health/label_watch.pxi"
include "_parts/live/health/monitor.pxi"
include "_parts/live/ledger.pxi"
include "_parts/live/watching.pxi"
include "_parts/live/silence.pxi"
include "_parts/live/labelling.pxi"
include "_parts/live/early_walk.pxi"
include "_parts/live/live.pxi"
include "_parts/live/batch.pxi"
include "_parts/live/event_batch.pxi"
include "_parts/live/label_batch.pxi"
include "_parts/live/options.pxi"
include "_parts/live/dropping.pxi"
include "_parts/live/upkeep.pxi"
include "_parts/live/saved_live.pxi"
include "_parts/live/stream.pxi"
include "_parts/live/fleet.pxi"

include "_parts/replay/baselines.pxi"
include "_parts/replay/history.pxi"
include "_parts/replay/sweep.pxi"
include "_parts/replay/schedule.pxi"
include "_parts/replay/replaying.pxi"
include "_parts/replay/replay.pxi"
include "_parts/replay/into_live.pxi"
include "_parts/replay/timeline.pxi"
include "_parts/replay/horizon.pxi"

include "_parts/capi/handle.pxi"

cdef object public_class
for public_class in (*Model.__subclasses__(), MeanTracker, QuantileTracker, QuantilePair):
    quick_calls(public_class)
