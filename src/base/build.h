#ifndef POLYSTREAM_BUILD_H
#define POLYSTREAM_BUILD_H

extern const char build_version[];
extern const char build_commit[];
extern const char build_compiler[];

#endif
