/* The processes that a plugin starts, and that outlive their rank. */
#ifndef GANTRY_CLI_CONFORM_ORPHANS_H
#define GANTRY_CLI_CONFORM_ORPHANS_H

/* Call it before the first rank starts. */
void cli_conform_adopt_orphans(void);

/* Call it after the last rank has ended. */
void cli_conform_end_orphans(void);

#endif
