gantry_add_area(handle SOURCES
    asset.c attributes.c cleanup.c context.c get.c holder.c scope.c statistics.c supply.c)
