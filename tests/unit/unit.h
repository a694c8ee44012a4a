/* cmocka, and the headers that it needs first. */
#ifndef POLYSTREAM_UNIT_H
#define POLYSTREAM_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

#endif
