/* How a rank has another of its machine do something for it. There is no thread to answer, which
 * would make CUDA calls during its own rank's samples. Instead the ranks of a machine meet in
 * rounds: each is either asking, or waiting to start a collective call, and all of them answer. */
#include "ranks/ranks.h"

#include <string.h>

enum { NOBODY = -1 };

struct envelope {
    int to;
    _Alignas(max_align_t) char message[MESSAGE_BYTES];
};

static struct ranks plain; /* whose calls answer nothing; zero until start_answering */
static answerer *answer;

enum outcome { NONE_ASKED, OTHERS_ASKED, ANSWERED };

/* A rank answers one question in a round; whoever else asked it asks again in the next. */
static enum outcome take_round(struct envelope *question) {
    struct envelope all[plain.local_count];
    struct envelope reply = {.to = NOBODY};
    bool any = false;
    plain.share_locally(question, sizeof *question, all);
    for (int rank = 0; rank < plain.local_count; rank++) {
        any |= all[rank].to != NOBODY;
        if (all[rank].to == plain.local_rank && reply.to == NOBODY) {
            reply = all[rank];
            reply.to = rank;
            answer(reply.message);
        }
    }
    if (!any) {
        return NONE_ASKED;
    }
    plain.share_locally(&reply, sizeof reply, all);
    if (question->to == NOBODY || all[question->to].to != plain.local_rank) {
        return OTHERS_ASKED;
    }
    *question = all[question->to];
    return ANSWERED;
}

void ask_rank(int local_rank, void *message, size_t bytes) {
    struct envelope question = {.to = local_rank};
    memcpy(question.message, message, bytes);
    while (take_round(&question) != ANSWERED) {
    }
    memcpy(message, question.message, bytes);
}

void answer_ranks(void) {
    while (plain.local_count > 0 && take_round(&(struct envelope){.to = NOBODY}) != NONE_ASKED) {
    }
}

static void barrier(void) {
    answer_ranks();
    plain.barrier();
}

static void maximum(double *values, int count) {
    answer_ranks();
    plain.maximum(values, count);
}

static void gather(const void *data, size_t bytes, receiver *receive, void *context) {
    answer_ranks();
    plain.gather(data, bytes, receive, context);
}

static void scatter(const void *all, size_t bytes, void *mine) {
    answer_ranks();
    plain.scatter(all, bytes, mine);
}

static void share_locally(const void *data, size_t bytes, void *all) {
    answer_ranks();
    plain.share_locally(data, bytes, all);
}

void start_answering(struct ranks *ranks, answerer *answer_with) {
    plain = *ranks;
    answer = answer_with;
    ranks->barrier = barrier;
    ranks->maximum = maximum;
    ranks->gather = gather;
    ranks->scatter = scatter;
    ranks->share_locally = share_locally;
}
