#include "abi/cuda/compare.hpp"

#include "vendor/pmix.h"

#include <pmix.h>

#include <cstring>

#define SAME_CONSTANT(name) expect(GANTRY_##name == (name), #name)
#define SAME_KEY(name) expect(std::strcmp(GANTRY_##name, name) == 0, #name)

int main()
{
    GANTRY_PMIX_SYMBOLS(SAME_CALL)
    SAME_MEMBER(gantry_pmix_proc, nspace, pmix_proc_t, nspace);
    SAME_MEMBER(gantry_pmix_proc, rank, pmix_proc_t, rank);
    SAME_MEMBER(gantry_pmix_value, type, pmix_value_t, type);
    SAME_MEMBER(gantry_pmix_value, data, pmix_value_t, data);
    SAME_MEMBER(gantry_pmix_value, data.object.bytes, pmix_value_t, data.bo.bytes);
    SAME_MEMBER(gantry_pmix_value, data.object.size, pmix_value_t, data.bo.size);
    SAME_MEMBER(gantry_pmix_info, key, pmix_info_t, key);
    SAME_MEMBER(gantry_pmix_info, value, pmix_info_t, value);
    SAME_MEMBER(gantry_pmix_published, key, pmix_pdata_t, key);
    SAME_MEMBER(gantry_pmix_published, value, pmix_pdata_t, value);
    SAME_CONSTANT(PMIX_RANK_WILDCARD);
    SAME_CONSTANT(PMIX_SUCCESS);
    SAME_CONSTANT(PMIX_ERR_NOT_FOUND);
    SAME_CONSTANT(PMIX_ERR_NOT_SUPPORTED);
    SAME_CONSTANT(PMIX_STRING);
    SAME_CONSTANT(PMIX_UINT32);
    SAME_CONSTANT(PMIX_BYTE_OBJECT);
    SAME_KEY(PMIX_JOB_SIZE);
    SAME_KEY(PMIX_LOCAL_PEERS);
    return failures != 0;
}
