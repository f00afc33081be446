#include "abi/cuda/compare.hpp"

#include "vendor/cublas.h"

#include <cublasLt.h>
#include <cublas_v2.h>

// For C++ the header overloads it. This picks the one that the library exports.
using set_strategy = cublasStatus_t(cublasHandle_t, cublasEmulationStrategy_t);
template <class F> F &pick(F &overloaded);
#define cublasSetEmulationStrategy pick<set_strategy>(cublasSetEmulationStrategy)

int main()
{
    GANTRY_CUBLAS_SYMBOLS(SAME_CALL)
    GANTRY_CUBLASLT_SYMBOLS(SAME_CALL)
    SAME_CALL(cublasGetProperty, true, int, (int, int *))
    SAME_CALL(cublasLtGetProperty, true, int, (int, int *))
#include "cublas_constants.inc"
    SAME_VALUE(0, MAJOR_VERSION);
    SAME_VALUE(1, MINOR_VERSION);
    SAME_VALUE(2, PATCH_LEVEL);
    return failures != 0;
}
