#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Each target defines this. It gets a terminated copy with no room to spare. */
static void try_input(char *text, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    char *text = malloc(length + 1);
    if (!text)
        return 0;
    memcpy(text, bytes, length);
    text[length] = '\0';
    try_input(text, length);
    free(text);
    return 0;
}

#define MUST(condition) ((condition) ? (void)0 : abort())
