# The compiled half of Fleet.

cdef class FleetBase(Live):
    """FleetBase(model, *, capacity=100_000, ttl=None, max_keys=None)
--

    The per-event calls of Fleet.
    """

    def __init__(self, model, *, capacity=DEFAULT_CAPACITY, ttl=None, max_keys=None):
        self.configure(model, capacity, ttl, True, max_keys, False)

    def classify(self, key, id, x, time=None):
        """Classify x with the model of `key`, and remember the event until its label comes."""
        return self.answer(seal(key, "key"), id, x, time)

    cdef int64_t find_key(self, key, bint required) except -1:
        token = seal(key, "key")
        self.lock.wait_until_free()
        cdef int64_t number = index_find(&self.slab.keys.index, token_hash(token), token) if self.width else 0
        if required and not number:
            raise KeyError(key)
        return number

    def __len__(self):
        self.lock.wait_until_free()
        return self.slab.keys.count

    def __contains__(self, key):
        return self.find_key(key, False) != 0

    def __iter__(self):
        cdef uint32_t number
        cdef list keys = []
        with self.lock:
            number = self.slab.oldest
            while number:
                keys.append(entry_token(&slab_cell(&self.slab, number).entry))
                number = slab_cell(&self.slab, number).newer
        return iter([unseal(key) for key in keys])

    def _remove(self, key):
        self.remove_key(self.find_key(key, True))

    def _export_key(self, key):
        key = plain(key, "key")
        with self.lock:
            return self.model.export_state(&slab_cell(&self.slab, self.find_key(key, True)).state)

    def _parameters(self):
        return {**Live._parameters(self), "max_keys": self.max_keys or None}
