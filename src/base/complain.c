#include "peakmem/base/base.h"

static const char *program_name = "peakmem";

void complain_as(const char *program)
{
    program_name = program;
}

void complain(const char *format, ...)
{
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    SCOPED(text) line = {0};
    text_printf(&line, "%s: ", program_name);
    escape_terminal(&line, message);
    text_add_char(&line, '\n');
    write_all(STDERR_FILENO, line.data, line.length);
}
