/* Writing and comparing patterns. Included by cpu_stream.c once per `element` type. */

static void OF_TYPE(fill)(void *data, const struct pattern *pattern, struct span span) {
    const uint64_t step = pattern->step;
    const bool poison = pattern->content == CONTENT_POISON;
    int32_t values[PATTERN_BLOCK] = {0};
    raw_vector staged[PATTERN_BLOCK * sizeof(element) / VECTOR_BYTES];
    for (uint64_t done = 0; done < span.count; done += PATTERN_BLOCK) {
        const int count = (int)MIN(span.count - done, PATTERN_BLOCK);
        element *block = (element *)data + (span.first + done) * step;
        if (step == 1 && !pattern->streams) {
            prefetch_block(block, sizeof(element), span.count - done);
        }
        if (!poison) {
            pattern_block(pattern, false, span.first + done, count, values);
        }
        const bool streams = pattern->streams && step == 1 && count == PATTERN_BLOCK;
        element *to = streams ? (element *)staged : block;
        for (int i = 0; i < count; i++) {
            to[i * step] = poison ? (element)NAN : (element)values[i];
        }
        for (int i = 0; i < COUNT_OF(staged) && streams; i += 2) {
            stream_pair((raw_vector *)block + i, staged[i], staged[i + 1]);
        }
    }
    drain_stores();
}

static struct comparison OF_TYPE(compare)(const void *data, const struct pattern *pattern,
                                          struct span span) {
    const uint64_t step = pattern->step;
    struct comparison found = {.first_wrong = UINT64_MAX};
    int32_t values[PATTERN_BLOCK];
    for (uint64_t done = 0; done < span.count; done += PATTERN_BLOCK) {
        const int count = (int)MIN(span.count - done, PATTERN_BLOCK);
        const element *block = (const element *)data + (span.first + done) * step;
        if (step == 1) {
            prefetch_block(block, sizeof(element), span.count - done);
        }
        pattern_block(pattern, false, span.first + done, count, values);
        int wrong = 0;
        for (int i = 0; i < count; i++) {
            wrong += block[i * step] != (element)values[i];
        }
        for (int i = 0; i < count && wrong > 0 && found.first_wrong == UINT64_MAX; i++) {
            if (block[i * step] != (element)values[i]) {
                found.first_wrong = span.first + done + i;
            }
        }
        found.wrong += wrong;
        if (pattern->content == CONTENT_INITIAL) {
            pattern_block(pattern, true, span.first + done, count, values);
            int32_t terms = 0;
            for (int i = 0; i < count; i++) {
                terms += values[i];
            }
            found.terms += terms;
        }
    }
    return found;
}
