gantry_add_area(op SOURCES
    building.c cursor.c dims.c dtype.c field_get.c field_list.c field_schema.c hash.c reader.c
    workspace.c writer.c)
