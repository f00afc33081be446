#include "cli/top/terminal.h"

#include "cli/command.h"
#include "cli/top/draw.h"
#include "util/clock.h"

#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <term.h>
#include <unistd.h>

#define INSTEAD "'gantry query -l 1' prints the figures as lines instead"
#define ESCAPE_MS 50

static const int ending_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
static volatile sig_atomic_t ending_signal;
static sigset_t waiting_mask;

int top_terminal_check(void)
{
    const char *name = getenv("TERM");
    int why;

    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return cli_fail(CLI_USAGE, "top needs a terminal; " INSTEAD);

    /* They would freeze the size. It is done here, while the process has one thread. */
    unsetenv("LINES");
    unsetenv("COLUMNS");

    bool is_known = setupterm(NULL, STDOUT_FILENO, &why) == OK;
    bool can_move = is_known && tigetstr("cup");

    if (is_known)
        del_curterm(cur_term);
    if (!can_move)
        return cli_fail(CLI_USAGE, "top cannot draw with TERM=%s: try TERM=xterm; " INSTEAD,
                        name ? name : "");
    return CLI_OK;
}

static void note_signal(int number)
{
    ending_signal = number;
}

/* Signals come only during the wait, so none is missed just before it. */
static void catch_signals(void)
{
    const struct sigaction action = { .sa_handler = note_signal };
    struct sigaction before;
    sigset_t caught;

    sigemptyset(&caught);
    sigaddset(&caught, SIGWINCH);
    sigaddset(&caught, SIGTSTP);
    for (size_t i = 0; i < GANTRY_LENGTH(ending_signals); i++) {
        sigaddset(&caught, ending_signals[i]);
        if (sigaction(ending_signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(ending_signals[i], &action, NULL);
    }
    pthread_sigmask(SIG_BLOCK, &caught, &waiting_mask);
}

bool top_terminal_open(void)
{
    setlocale(LC_CTYPE, "");
    catch_signals();
    if (!newterm(NULL, stdout, stdin))
        return false;
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_MS);
    curs_set(0);
    top_draw_start();
    return true;
}

bool top_terminal_wait(int fd, int timeout_ms)
{
    struct pollfd inputs[] = { { STDIN_FILENO, POLLIN }, { fd, POLLIN } };
    struct timespec timeout = gantry_timespec((uint64_t)timeout_ms * GANTRY_NS_PER_MS);

    ppoll(inputs, GANTRY_LENGTH(inputs), &timeout, &waiting_mask);
    return !ending_signal && !(inputs[0].revents & (POLLHUP | POLLERR | POLLNVAL));
}

int top_terminal_key(void)
{
    return getch();
}

void top_terminal_close(void)
{
    endwin();
    fflush(stdout);
    if (!ending_signal)
        return;
    signal(ending_signal, SIG_DFL);
    pthread_sigmask(SIG_SETMASK, &waiting_mask, NULL);
    raise(ending_signal);
}
