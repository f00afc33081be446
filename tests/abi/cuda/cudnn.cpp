#include "abi/cuda/compare.hpp"

#include "vendor/cudnn.h"

#include <cudnn.h>

int main()
{
    GANTRY_CUDNN_SYMBOLS(SAME_CALL)
    SAME_CALL(cudnnGetProperty, true, int, (int, int *))
    return failures != 0;
}
