# What `monitor=True` adds to a Stream or Fleet. quantab/_health.py turns its readings into a Health.

@cython.final
cdef class Monitor:
    cdef FieldWatch fields
    cdef ScoreWatch scores
    cdef Arrivals arrivals
    cdef Chances chances  # scratch
    cdef dict told  # the alarms that `watch_history` gave last

    def __cinit__(self, source):
        """`source` is an input, or the model that has it."""
        cdef Input input = source if isinstance(source, Input) else as_classifier(source).way_in()
        self.fields, self.scores, self.chances = FieldWatch(input), ScoreWatch(), Chances()

    cdef dict reading(self, bint has_ttl):
        return {
            **self.scores.reading(),
            **arrivals_reading(&self.arrivals, has_ttl),
            "fields": self.fields.reading(),
            "field_alarms": self.fields.alarms(),
            "worse": self.scores.totals.worse != 0,
        }

    cdef bytearray export(self):
        cdef ByteWriter writer = ByteWriter()
        writer.put(&self.arrivals, sizeof(Arrivals))
        self.scores.write(writer)
        self.fields.write(writer)
        return writer.finish()

    cdef int restore(self, ByteReader reader) except -1:
        read_arrivals(reader, &self.arrivals)
        self.scores.read(reader)
        self.fields.read(reader)
        return reader.finish()

    def watch_history(self, X):
        """Give the fields' alarms every ROUND rows where they have changed, as (rows so far, kinds by field)."""
        cdef FieldWatch fields = self.fields
        cdef Rows rows = fields.input.read_many(X, None, False)
        cdef const double* x
        cdef list changes = []
        for i in range(rows.count):
            x = rows.at(i)
            fields.watch(x, rows.size)
            if fields.wants_names:
                fields.name_fields(x, rows.reading(i))
            if fields.events % <int>ROUND == 0:
                PyErr_CheckSignals()
                alarms = fields.alarms()
                if alarms != self.told:
                    self.told = alarms
                    changes.append((fields.events, alarms))
        return changes

    def score_history(self, list classes not None, const double[:, :] probabilities, const int64_t[:] truths):
        """Give the rows at which the scores become worse or stop being so. Rows with no truth or answer are skipped."""
        cdef ScoreWatch scores = self.scores
        cdef Py_ssize_t count = len(classes)
        cdef int[::1] places = np.array([scores.place_for(seal(label, "label")) for label in classes], np.intc)
        cdef list changes = []
        cdef double worse = scores.totals.worse
        if probabilities.shape[0] != truths.shape[0] or probabilities.shape[1] != count:
            raise ValueError("probabilities must have a row for each truth, and a column for each class")
        for i in range(truths.shape[0]):
            if 0 <= truths[i] < count and not isnan(probabilities[i, truths[i]]):
                actual = places[truths[i]]
                scores.add(actual if actual < scores.end else -1, probabilities[i, truths[i]], 1)
                scores.rescale_if_due()
                if scores.totals.worse != worse:
                    worse = scores.totals.worse
                    changes.append(i)
        return changes
