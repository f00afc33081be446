/* The link between hosts, above any transport: it packs small payloads, writes large ones, keeps
 * the credit, and restores the order. A link's folder adds a transport, and makes its table with
 * RMA_DEFINE_NET_LINK. */
#pragma once

#include "rma/link/net/receive.h"
#include "rma/link/net/send.h"
#include "rma/link/net/window.h"

gantry_status gantry_rma_net_check(const struct rma_transport *transport);
unsigned gantry_rma_net_count_descriptors(const struct rma_transport *transport, unsigned peers);
gantry_status gantry_rma_net_offer(const struct rma_transport *transport, struct rma_link *base,
                                   struct rma_frame *frame);

gantry_status gantry_rma_net_join(struct rma_link *base, const struct rma_frame *frame);
gantry_status gantry_rma_net_confirm(struct rma_link *base, gantry_deadline deadline);
gantry_status gantry_rma_net_pin(struct rma_link *base, struct rma_gpu *gpu);
bool gantry_rma_net_quiesce(struct rma_link *base);
void gantry_rma_net_close(struct rma_link *base);

#define RMA_DEFINE_NET_LINK(link, transport)                                          \
    static gantry_status link##_check(void)                                           \
    {                                                                                 \
        return gantry_rma_net_check(&(transport));                                    \
    }                                                                                 \
    static unsigned link##_count_descriptors(unsigned peers)                          \
    {                                                                                 \
        return gantry_rma_net_count_descriptors(&(transport), peers);                 \
    }                                                                                 \
    static gantry_status link##_offer(struct rma_link *base, struct rma_frame *frame) \
    {                                                                                 \
        return gantry_rma_net_offer(&(transport), base, frame);                       \
    }                                                                                 \
    const struct rma_link_ops gantry_rma_link_##link = {                              \
        .name = #link,                                                                \
        .max_payload = RMA_MAX_NET_PAYLOAD,                                           \
        .min_coalesced = RMA_MIN_COALESCED,                                           \
        .lag_ms = 200,                                                                \
        .check = link##_check,                                                        \
        .count_descriptors = link##_count_descriptors,                                \
        .offer = link##_offer,                                                        \
        .join = gantry_rma_net_join,                                                  \
        .confirm = gantry_rma_net_confirm,                                            \
        .pin = gantry_rma_net_pin,                                                    \
        .close = gantry_rma_net_close,                                                \
        .send = gantry_rma_net_send,                                                  \
        .flush = gantry_rma_net_flush,                                                \
        .receive = gantry_rma_net_receive,                                            \
        .release = gantry_rma_net_release,                                            \
        .quiesce = gantry_rma_net_quiesce,                                            \
        .offer_window = gantry_rma_net_offer_window,                                  \
        .join_window = gantry_rma_net_join_window,                                    \
        .close_window = gantry_rma_net_close_window,                                  \
    }

/* How many of the I/O threads each of a team's peers gets a TCP connection to. */
unsigned gantry_rma_net_width(unsigned threads, unsigned peers);
/* How many I/O threads the setting, or else the number of CPUs, gives a TCP transport. */
gantry_status gantry_rma_net_count_threads(const struct rma_transport *transport, unsigned *out);
