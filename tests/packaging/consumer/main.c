/* Touches the parts that need other libraries, so that a static link proves its flags. */
#include <gantry/gantry.h>

int main(void)
{
    gantry_listener *listener;
    gantry_team_handle handle;
    gantry_team *team;
    gantry_host *host;

    if (gantry_host_open(NULL, &host) == GANTRY_OK)
        gantry_host_close(host);
    GANTRY_REQUIRE(gantry_listener_open(&handle, &listener));
    GANTRY_REQUIRE(gantry_team_connect(listener, &handle, 1, 0, NULL, &team));
    uint32_t ranks = gantry_team_size(team);

    gantry_team_close(team);
    gantry_listener_close(listener);
    return ranks == 1 ? 0 : 1;
}
