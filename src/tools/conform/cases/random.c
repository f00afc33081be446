/* A sequence that follows from the seed. Every rank draws all of it, and plays its own part. */
#include "tools/conform/cases/common.h"

#include "util/random.h"

#include <stdlib.h>

#define WINDOW_BYTES (2 * MIB)
#define WINDOWS 2
#define WORDS 32
#define OPS_PER_RANK 48

struct script {
    uint64_t random;
    struct conform_window *sources[WINDOWS], *targets[WINDOWS], *signals;
    /* By rank and window: how far this epoch has written. Writes within one never overlap, since
     * nothing orders them. */
    size_t *used;
};

static size_t draw(struct script *script, size_t bound)
{
    return gantry_random_below(&script->random, bound);
}

static void draw_payload(struct script *script, struct conform_op *op)
{
    size_t window = draw(script, WINDOWS);
    size_t *used = &script->used[(op->is_get ? op->origin : op->peer) * WINDOWS + window];
    size_t gap = draw(script, 200);

    op->bytes = 1 + draw(script, (size_t)1 << draw(script, 19));
    op->source = script->sources[draw(script, WINDOWS)];
    op->source_offset = draw(script, WINDOW_BYTES - op->bytes + 1);
    op->target = script->targets[window];
    op->target_offset = *used + gap;
    if (op->target_offset + op->bytes > WINDOW_BYTES)
        op->bytes = op->target_offset = 0;
    else
        *used += gap + op->bytes;
}

static void play_one(struct conform_team *team, struct script *script)
{
    struct conform_op op = { 0 };
    size_t kind = draw(script, 8);

    op.origin = (uint32_t)draw(script, team->ranks);
    op.peer = (uint32_t)draw(script, team->ranks);
    op.context = (int)draw(script, (size_t)team->contexts);
    op.is_get = kind < 2 && team->fixture.session.api->has_get;
    if (kind < 7)
        draw_payload(script, &op);
    if (kind >= 4) {
        op.signals = script->signals;
        op.word = draw(script, WORDS);
        op.is_add = draw(script, 2);
        op.value = gantry_random_next(&script->random);
        op.value >>= draw(script, 64);
        op.is_weak = draw(script, 2);
    }
    if (op.bytes || op.signals)
        conform_play(team, &op);
    if (draw(script, 16) == 0)
        conform_poll(team);
}

static void sequence(CONFORM_CASE)
{
    struct script script = { gantry_mix64(conform_self.settings.seed) };

    for (size_t i = 0; i < WINDOWS; i++) {
        struct conform_window_spec spec = { "source", WINDOW_BYTES, .is_on_host = i == 1 };

        script.sources[i] = conform_window_open(team, &spec);
        spec.name = i ? "second target" : "first target";
        script.targets[i] = conform_window_open(team, &spec);
        script.targets[i]->is_rewritten = true;
    }
    script.signals = conform_signals(team, WORDS);
    for (size_t epoch = 0; epoch < conform_rounds(100, 10); epoch++) {
        script.used = conform_allocate((size_t)team->ranks * WINDOWS, sizeof(*script.used));
        for (size_t i = 0; i < OPS_PER_RANK * (size_t)team->ranks; i++)
            play_one(team, &script);
        free(script.used);
        conform_settle(team);
    }
}

const struct conform_rule conform_random_rules[] = {
    { "random/sequence", "any sequence of operations leaves the windows as a model predicts",
      sequence, .contexts = 3 },
    { NULL },
};
