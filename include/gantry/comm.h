/* Ranks, rendezvous and NCCL communicators. gantry/mpi.h, which needs <mpi.h>, is not included. */
#ifndef GANTRY_COMM_H
#define GANTRY_COMM_H

#include <gantry/allreduce.h>
#include <gantry/communicator.h>
#include <gantry/job.h>
#include <gantry/store.h>

#endif
