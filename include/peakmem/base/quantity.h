/* Sizes, counts and times. None is ever negative, so UNKNOWN stands for "not measured". */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define UNKNOWN (-1)

#define KIB ((int64_t)1 << 10)
#define MIB ((int64_t)1 << 20)
#define GIB ((int64_t)1 << 30)
#define TIB ((int64_t)1 << 40)

/* Parsers refuse anything larger, which leaves room to add and scale without overflow. */
#define QUANTITY_MAX (1024 * TIB)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline bool known(int64_t quantity)
{
    return quantity >= 0;
}

static inline int64_t min_i64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max_i64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Where the bounds cross, `low` wins: too low is the dangerous error. */
static inline int64_t clamp_i64(int64_t value, int64_t low, int64_t high)
{
    return max_i64(low, min_i64(value, high));
}

static inline int64_t or_zero(int64_t quantity)
{
    return max_i64(quantity, 0);
}

static inline int64_t positive_or_unknown(int64_t quantity)
{
    return quantity > 0 ? quantity : UNKNOWN;
}

/* Nonsense in many parts must not overflow their sum. */
static inline void add_bounded(int64_t *total, int64_t part)
{
    *total = min_i64(*total + or_zero(part), QUANTITY_MAX);
}

/* How far `a` exceeds `b`, or 0. */
static inline int64_t excess(int64_t a, int64_t b)
{
    return a > b ? a - b : 0;
}

static inline int64_t min_known(int64_t a, int64_t b)
{
    return known(a) && known(b) ? min_i64(a, b) : max_i64(a, b);
}

static inline int64_t divide_up(int64_t dividend, int64_t divisor)
{
    return (dividend + divisor - 1) / divisor;
}

static inline int64_t round_up(double value)
{
    int64_t whole = (int64_t)value;
    return (double)whole < value ? whole + 1 : whole;
}

static inline int64_t scale(int64_t quantity, double factor)
{
    return (int64_t)((double)quantity * factor);
}

/* 0 where there is no whole. */
static inline double ratio(int64_t part, int64_t whole)
{
    return whole > 0 ? (double)part / (double)whole : 0;
}

/* UNKNOWN where a factor is, or where the product is absurd. */
static inline int64_t product_of(int64_t a, int64_t b)
{
    return a > 0 && b > 0 && a <= QUANTITY_MAX / b ? a * b : UNKNOWN;
}

static inline double min_f64(double a, double b)
{
    return a < b ? a : b;
}

static inline double max_f64(double a, double b)
{
    return a > b ? a : b;
}

/* The total stays UNKNOWN until a part is known. */
static inline void add_known(double *total, double part)
{
    if (part >= 0)
        *total = max_f64(*total, 0) + part;
}

static inline double clamp_f64(double value, double low, double high)
{
    return max_f64(low, min_f64(value, high));
}
