#include <gantry/op.h>

#include "util/text.h"

#include <stdlib.h>

/* The variable is TensorRT-LLM's, so we follow its reading: "true" and "yes" do not count. */
bool gantry_engine_is_building(void)
{
    const char *text = secure_getenv("IS_BUILDING");
    uint64_t value;

    return text && gantry_text_to_uint(text, &value) && value == 1;
}
