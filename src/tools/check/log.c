/* A message is stored as its struct, followed by each of its strings that is not NULL. */
#include "tools/check/log.h"

#include "util/macros.h"

#include <string.h>

static size_t size_of(enum check_kind kind)
{
    return kind == CHECK_RESULT ? sizeof(struct check_message)
                                : offsetof(struct check_message, pair) + sizeof(struct check_pair);
}

/* Where the message keeps its string number `i`, or NULL after the last. */
static const char **string_at(struct check_message *message, size_t i)
{
    struct check_result *result = &message->result;
    struct check_pair *pair = &message->pair;

    if (message->kind == CHECK_PAIR)
        return (const char **[]){ &pair->error, &pair->link, &pair->transport, &pair->reason,
                                  NULL }[i];
    if (message->kind == CHECK_PLACE)
        return (const char **[]){ &message->place.uuid, &message->place.address, NULL }[i];
    if (message->kind != CHECK_RESULT)
        return i == 0 && message->kind != CHECK_GPUS ? &message->text : NULL;
    if (i < 3)
        return (const char **[]){ &result->name, &result->advice, &result->detail }[i];
    size_t fact = (i - 3) / 2;

    if (fact == GANTRY_LENGTH(result->facts))
        return NULL;
    return i % 2 ? &result->facts[fact].key : &result->facts[fact].text;
}

void check_log_write(FILE *out, struct check_message message)
{
    const char **string;

    fwrite(&message, size_of(message.kind), 1, out);
    for (size_t i = 0; (string = string_at(&message, i)); i++) {
        if (*string)
            fwrite(*string, strlen(*string) + 1, 1, out);
    }
    fflush(out);
}

bool check_log_next(const struct check_log *log, size_t *at, struct check_message *out)
{
    const char **string;

    if (log->size - *at < sizeof(out->kind))
        return false;
    memcpy(&out->kind, log->bytes + *at, sizeof(out->kind));
    if (out->kind > CHECK_RESULT || log->size - *at < size_of(out->kind))
        return false;
    memcpy(out, log->bytes + *at, size_of(out->kind));
    *at += size_of(out->kind);
    for (size_t i = 0; (string = string_at(out, i)); i++) {
        if (!*string)
            continue;
        *string = log->bytes + *at;
        if (!memchr(*string, '\0', log->size - *at))
            return false;
        *at += strlen(*string) + 1;
    }
    return true;
}

const char *check_log_text(const struct check_log *log, enum check_kind kind)
{
    struct check_message message;
    const char *text = "";

    for (size_t at = 0; check_log_next(log, &at, &message);)
        text = message.kind == kind ? message.text : text;
    return text;
}

struct check_place check_log_place(const struct check_log *logs, uint32_t rank, size_t end)
{
    struct check_place place = { 0 };
    struct check_message message;

    for (size_t at = 0; at < end && check_log_next(&logs[rank], &at, &message);)
        place = message.kind == CHECK_PLACE ? message.place : place;
    place.rank = rank;
    place.host = check_log_text(&logs[rank], CHECK_HOST);
    return place;
}

bool check_log_has_failure(const struct check_log *log)
{
    struct check_message message;

    for (size_t at = 0; check_log_next(log, &at, &message);) {
        if (message.kind == CHECK_RESULT && message.result.verdict == CHECK_FAIL)
            return true;
    }
    return false;
}
