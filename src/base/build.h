#pragma once

extern const char build_version[];
extern const char build_commit[];
extern const char build_compiler[];
