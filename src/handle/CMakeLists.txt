gantry_add_area(handle SOURCES
    attributes.c cleanup.c context.c get.c holder.c item.c scope.c supply.c)
