#include "peakmem/watch/status_line.h"
#include <sys/ioctl.h>

/* Codes go out in one write, so that the command's output cannot land between save and restore. */
#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define DOWN_AND_UP "\033D\033M" /* scrolls if on the last row, and keeps the column */
#define ERASE_ROW "\033[2K"
#define SCROLL_ALL "\033[r"

static const double PATIENCE_S = 0.05;

static unsigned reserved_row; /* the last, for the height at that time; 0 while there is none */

bool status_line_is_possible(void)
{
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

static struct winsize window(void)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    return size.ws_row > 2 && size.ws_col > 0 ? size : (struct winsize){.ws_row = 24, .ws_col = 80};
}

size_t status_line_columns(void)
{
    return window().ws_col - 1U;
}

void status_line_draw(const char *content)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    unsigned rows = window().ws_row;
    bool is_ours = foreground < 0 || foreground == getpgrp();
    if (!is_ours || rows != reserved_row)
        status_line_remove();
    if (!is_ours)
        return;
    SCOPED(text) codes = {0};
    if (!reserved_row)
        text_add(&codes, DOWN_AND_UP);
    text_printf(&codes, SAVE_CURSOR "\033[1;%ur\033[%u;1H\033[m" ERASE_ROW "%s" RESTORE_CURSOR,
                rows - 1, rows, content);
    reserved_row = rows;
    output_write(STDERR_FILENO, &codes, PATIENCE_S);
}

void status_line_remove(void)
{
    if (!reserved_row)
        return;
    SCOPED(text) codes = {0};
    text_add(&codes, SAVE_CURSOR SCROLL_ALL);
    /* In a window that has shrunk, the last row holds the command's output by now. */
    if (window().ws_row >= reserved_row)
        text_printf(&codes, "\033[%u;1H" ERASE_ROW, reserved_row);
    text_add(&codes, RESTORE_CURSOR);
    reserved_row = 0;
    output_write(STDERR_FILENO, &codes, PATIENCE_S);
}
