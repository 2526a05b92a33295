/* Tells ThreadSanitizer of the locks that are taken inside the interpreter, which is not built with it and so would
 * hide them. The linker's --wrap sends the core's calls here. */

#include <Python.h>
#include <sanitizer/tsan_interface.h>

void __real_PyMutex_Lock(PyMutex *mutex), __real_PyMutex_Unlock(PyMutex *mutex);
void __real_PyCriticalSection_Begin(PyCriticalSection *section, PyObject *object);
void __real_PyCriticalSection_End(PyCriticalSection *section);

void __wrap_PyMutex_Lock(PyMutex *mutex) {
    __real_PyMutex_Lock(mutex);
    __tsan_acquire(mutex);
}

void __wrap_PyMutex_Unlock(PyMutex *mutex) {
    __tsan_release(mutex);
    __real_PyMutex_Unlock(mutex);
}

void __wrap_PyCriticalSection_Begin(PyCriticalSection *section, PyObject *object) {
    __real_PyCriticalSection_Begin(section, object);
    __tsan_acquire(&object->ob_mutex);
}

void __wrap_PyCriticalSection_End(PyCriticalSection *section) {
    if (section->_cs_mutex) __tsan_release(section->_cs_mutex); /* none where the thread held it already */
    __real_PyCriticalSection_End(section);
}
