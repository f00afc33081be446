#include <gantry/gantry.hpp>

int main()
{
    int key = 0;
    auto scope = gantry::make<gantry::unique_scope>(gantry_scope_attach, &key, nullptr);

    try {
        gantry_dtype dtype;

        gantry::check(gantry_dtype_parse("no such type", &dtype));
    } catch (const gantry::error &error) {
        return scope && error.status() == GANTRY_ERR_INVALID_ARGUMENT ? 0 : 1;
    }
    return 1;
}
