gantry_add_test(op SOURCES
    dims.c dtype.c field_get.c field_schema.c hash.c main.c serialize.c serialize_random.c
    workspace.c)
