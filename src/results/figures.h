/* The arithmetic from times to figures, for jobs and totals alike. */
#pragma once

#include "base/statistics.h"
#include "results/links.h"
#include "results/row.h"

/* Rated peaks are rounded, and clocks are not exact. */
static const double peak_slack = 1.02;

/* `bytes` is what moved in each of the logged times. */
void set_figure(struct row *row, double bytes, const struct sample_log *seconds);
/* After `set_figure`. The peak is the link's if the data crossed one. */
void set_peak(struct row *row, struct link_traffic link, double memory_peak_gbps);
/* In place of a figure. */
void set_cause(struct row *row, const struct error *error);

/* NaN where the job's rate cannot be held against a memory's peak. */
double memory_peak(const struct job *job);
/* A granule counts once, however many arrays the kernel has. NaN unless the job is random. */
double accesses_per_pass(const struct job *job);
