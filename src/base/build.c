#include "base/build.h"

const char build_version[] = VERSION;
const char build_commit[] = COMMIT;
const char build_compiler[] = __VERSION__;
