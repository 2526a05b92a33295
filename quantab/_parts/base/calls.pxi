# CPython takes its quickest way into a compiled method only if the object is of exactly the class that the method
# belongs to. So each public class gets the inherited per-event methods as its own. Without that, an event takes a
# quarter longer with AntiBayes, and a fifth longer through a Stream.

cdef extern from *:
    """
    static int adopt_method(PyObject *cls, PyObject *name, PyObject *inherited) {
        PyObject *own = PyDescr_NewMethod((PyTypeObject *)cls, ((PyMethodDescrObject *)inherited)->d_method);
        int status = own ? PyDict_SetItem(((PyTypeObject *)cls)->tp_dict, name, own) : -1;
        Py_XDECREF(own);
        PyType_Modified((PyTypeObject *)cls);
        return status;
    }
    """
    int adopt_method(object cls, object name, object inherited) except -1


def quick_calls(type cls not None):
    for name in ("classify", "predict", "update", "label"):
        inherited = getattr(cls, name, None)
        if type(inherited) is type(str.join) and issubclass(cls, inherited.__objclass__):
            adopt_method(cls, name, inherited)
    return cls
