#include "peakmem/site/site.h"
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { FLAGS = SOCK_NONBLOCK | SOCK_CLOEXEC, BACKLOG = 8 };

/* The watcher has shorter deadlines of its own. This is for one that has been stopped. */
enum { PATIENCE_MS = 6000 };

/* The epilog is not told the task's pid. A job submitted from a step inherits that step's id, which
 * only srun's port tells from the id of a step of its own. */
static struct sockaddr_un address_of(environment variables)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "peakmem/%u/%d/%d/%d/%d", geteuid(),
             (int)environment_count(variables, "SLURM_JOB_ID", 0),
             (int)environment_count(variables, "SLURM_STEP_ID", 0),
             (int)environment_count(variables, "SLURM_STEP_LAUNCHER_PORT", 0),
             (int)or_zero(environment_count(variables, "SLURM_PROCID", 0)));
    return address;
}

static int kept_if(bool is_good, int fd)
{
    if (!is_good && fd >= 0)
        close(fd);
    return is_good ? fd : -1;
}

static bool is_our_user(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

int site_link_listen(environment variables)
{
    struct sockaddr_un address = address_of(variables);
    int fd = socket(AF_UNIX, SOCK_STREAM | FLAGS, 0);
    return kept_if(fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
                       listen(fd, BACKLOG) == 0,
                   fd);
}

int site_link_accept(int listener)
{
    int fd = accept4(listener, NULL, NULL, FLAGS);
    return kept_if(fd >= 0 && is_our_user(fd), fd);
}

int site_link_connect(environment variables)
{
    struct sockaddr_un address = address_of(variables);
    int fd = socket(AF_UNIX, SOCK_STREAM | FLAGS, 0);
    return kept_if(fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
                       is_our_user(fd),
                   fd);
}

void site_link_send(int link, const char *message)
{
    send(link, message, strlen(message), MSG_NOSIGNAL);
    /* Closing would not do: a child that is stuck in the file system may hold the socket open. */
    shutdown(link, SHUT_WR);
}

void site_link_receive(int link, struct text *message)
{
    char bytes[4096];
    ssize_t count = 0;
    while (link >= 0 && poll(&(struct pollfd){link, POLLIN}, 1, PATIENCE_MS) > 0 &&
           (count = read(link, bytes, sizeof bytes)) > 0)
        text_add_bytes(message, bytes, (size_t)count);
}
