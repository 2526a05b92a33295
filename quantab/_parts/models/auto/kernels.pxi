# What Cython needs of AutoClassifier's C headers, and the choice of kernels.

cdef extern from "models/auto/bayes.h":
    const float LEAST_WIDTH

cdef extern from "models/auto/mixer.h" nogil:
    const float FIRST_DOUBT, MOST_WEIGHT
    float first_weight(int e)

cdef extern from "models/auto/views.h" nogil:
    enum:
        LANES, EXPERTS, PROTOTYPES, CANDIDATES, RECENT
        PLAIN, MEDIUM, YOUNG, LEAPS, CRAWLS
    const float VIEW_LIMIT, FRAMED_LIMIT, LEAST_SPREAD, MISFIT
    const double SHRINK

    ctypedef struct AutoFeature:
        double origin, unit, previous, anchor
        double recent[RECENT]
        float level[LANES]
        float spread[LANES]
        float seen, changes
        int16_t leaps, crawls
        float relevance

    ctypedef struct AutoHead:
        float weight[EXPERTS]
        float doubt[EXPERTS][EXPERTS]
        float record[EXPERTS]
        float labels, judged
        uint32_t started

    ctypedef struct AutoCell:
        float prototype[PROTOTYPES]
        float centre[LANES]
        float width[LANES]
        float seen

    ctypedef struct AutoSlopes:
        pass

    ctypedef struct AutoClass:
        float lasting[PROTOTYPES]
        float fleeting[PROTOTYPES]
        float share, started

    ctypedef struct AutoSighting:
        double x
        float medium, fast

    ctypedef struct AutoNote:
        int16_t candidate[CANDIDATES]
        int32_t opinion[2][EXPERTS]
        int16_t near_class[2]
        int16_t near_prototype[2]
        float crowd
        int32_t classes

    ctypedef struct AutoInput:
        pass

    ctypedef struct AutoVerdict:
        float logit, nearest

    ctypedef struct Auto:
        AutoHead* head
        AutoFeature* feature
        char* blocks
        AutoInput* input
        AutoInput* input_end
        AutoVerdict* verdict
        float* favourite
        Py_ssize_t stride
        int features, classes
        float inputs

    ctypedef struct AutoKernels:
        const char* name
        AutoInput* (*score)(const Auto* model, const double* x) noexcept nogil
        bint (*follow)(const Auto* model, const double* x, AutoNote* note) noexcept nogil
        void (*learn)(const Auto* model, const AutoNote* note, int label, AutoInput* scored) noexcept nogil
        void (*learn_guess)(const Auto* model, const AutoNote* note, int guess) noexcept nogil

    const AutoKernels baseline_kernels
    const AutoKernels* avx2_kernels()
    AutoClass* auto_class(const Auto* model, int k)
    AutoCell* auto_cells(const AutoClass* group)
    AutoSighting* auto_sightings(const AutoNote* note)
    bint views_need_seed(const AutoFeature* feature)
    bint views_need_frame(const AutoFeature* feature)
    float float_exp2(float x)


cdef const AutoKernels* choose_kernels(str wish) except NULL:
    if wish not in ("", "baseline"):
        raise ImportError(f"QUANTAB_KERNELS must be 'baseline' or unset, got {brief(wish)}")
    if wish or not avx2_kernels():
        return &baseline_kernels
    return avx2_kernels()


cdef const AutoKernels* kernels = choose_kernels(os.environ.get("QUANTAB_KERNELS", ""))
KERNELS = kernels.name.decode("ascii")
