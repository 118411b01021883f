#include "peakmem/report/render/forms.h"

enum { WRITE_BYTES = 1 << 16 };

static void write_out(struct sink *sink)
{
    if (sink->status == 0)
        sink->status = sink->text.failed ? -ENOMEM : output_write(sink->fd, &sink->text, -1);
    text_truncate(&sink->text, 0);
}

bool sink_drain(struct sink *sink)
{
    if (sink->text.length >= WRITE_BYTES)
        write_out(sink);
    return sink->status == 0;
}

int sink_finish(struct sink *sink)
{
    write_out(sink);
    text_free(&sink->text);
    return sink->status;
}
