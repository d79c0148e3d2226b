// Writes Weir processors and lookup services in C, with clang and no libc.
//
// Memory: whatever a function gives you lasts until your callback returns, or for
// good if that is `start`. Nothing is freed by hand; see weir_mark for long loops.
//
// Errors: a function that fails keeps the error and gives zero. Later requests to
// services then do nothing, and your callback fails when it returns, unless it has
// called weir_recover. So check weir_failed only where you act on it.
//
// Names with two underscores are private.
#ifndef WEIR_H
#define WEIR_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef __wasm_bulk_memory__
#error "build with `weir build`, or with clang --target=wasm32 -mbulk-memory"
#endif

#include "abi.h"
#include "text.h"
#include "calls.h"
#include "manifest.h"
#include "session.h"
#include "services.h"
#include "export.h"

#endif
