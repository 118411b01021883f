/* What any file may use: standard C, the common part of POSIX, and this folder's helpers. Every
 * header outside this folder includes it, so a file lists only what is particular to its job. */
#pragma once

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "peakmem/base/array.h"
#include "peakmem/base/clock.h"
#include "peakmem/base/complain.h"
#include "peakmem/base/duration.h"
#include "peakmem/base/escape.h"
#include "peakmem/base/file.h"
#include "peakmem/base/number.h"
#include "peakmem/base/output.h"
#include "peakmem/base/quantity.h"
#include "peakmem/base/size.h"
#include "peakmem/base/text.h"
#include "peakmem/base/words.h"
