#pragma once

#include "quickjs.h"

/* Have the host end the run. */
_Noreturn void host_out_of_memory(void);

/* One call of the stack that a limit stopped. The column counts bytes. */
void host_report_call(const char *name, const char *path, int line, int column);

/* Add `call`, `now` and `timeOrigin` to `native`. */
void install_host(JSContext *ctx, JSValueConst native);
