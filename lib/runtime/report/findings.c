// Decides what becomes of each finding: suppressed, counted or reported.
#ifndef __HIPSAN__
#define __HIPSAN__ 1
#endif
#include "sanitizer/hipsan_report.h"

#include "runtime/report/describe.h"
#include "runtime/report/ending.h"
#include "runtime/report/output.h"
#include "runtime/report/report.h"
#include "runtime/report/settings.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

// Recursive, because the callback may ask for the count, or exit.
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

// By record_key(): {"record", and the "count" and "repeats" not yet printed}.
static json_t *sites;
static unsigned long long error_count;
static HipsanReportCallback *callback;
static void *callback_context;

static void acquire(void) { pthread_mutex_lock(&lock); }
static void release(void) { pthread_mutex_unlock(&lock); }

// The parent answers for what it found. Its records are dropped unread, since
// one of its threads may have been changing them.
static void forget_in_child(void) {
  lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  sites = NULL;
  error_count = 0;
  for (size_t i = 0; i < suppressions.count; i++)
    suppressions.entries[i].uses = 0;
  describe_forget_stacks();
}

void findings_init(void) { pthread_atfork(NULL, NULL, forget_in_child); }

void hipsan_set_report_callback(HipsanReportCallback *function, void *context) {
  acquire();
  callback = function;
  callback_context = context;
  release();
}

unsigned long long hipsan_error_count(void) {
  acquire();
  unsigned long long count = error_count;
  release();
  return count;
}

__attribute__((noinline)) void hipsan_on_report(const HipsanReport *report) {
  __asm__ volatile("" : : "r"(report) : "memory");
}

// The caller frees the text.
static char *render(const json_t *record, bool color, bool summary_only) {
  char *text = NULL;
  size_t length;
  FILE *out = open_memstream(&text, &length);
  if (!out)
    fatal("out of memory while reporting %s", record_text(record, "kind"));
  if (summary_only)
    record_print_summary(out, record);
  else
    record_print(out, record, color);
  fclose(out);
  return text;
}

static void tell_program(const json_t *record) {
  json_t *site = record_site(record);
  char *text = render(record, false, false);
  char *json = json_dumps(record, JSON_COMPACT);
  HipsanReport report = {.kind = record_text(record, "kind"),
                         .kernel = record_text(record, "kernel"),
                         .file = record_text(site, "file"),
                         .line = (unsigned)record_number(site, "line"),
                         .text = text,
                         .json = json};
  hipsan_on_report(&report);
  if (callback)
    callback(&report, callback_context);
  free(text);
  free(json);
}

static void publish(json_t *record, const Finding *finding, long long count) {
  describe_rest(record, finding);
  record_set_number(record, "count", count);
  char *text = render(record, output_has_color(), false);
  output_text(text);
  free(text);
  output_record(record);
  tell_program(record);
}

static void count_or_publish(json_t *record, const Finding *finding) {
  long long count = finding->count ? (long long)finding->count : 1;
  error_count += count;
  ending_note_error();
  if (!sites)
    sites = json_object();
  char *key = record_key(record);
  json_t *site = json_object_get(sites, key);
  // Leaks of one source line may come in several findings; each has its size.
  if (site && finding->kind != FINDING_LEAK) {
    record_add_number(site, "count", count);
    record_add_number(site, "repeats", !finding->is_recount);
  } else {
    json_object_set_new(sites, key, json_pack("{sO}", "record", record));
    publish(record, finding, count);
  }
  free(key);
}

void report_finding(const Finding *finding) {
  acquire();
  json_t *record = describe_site(finding);
  if (!record)
    fatal("out of memory while reporting %s",
          finding_kind_names[finding->kind]);
  Suppression *suppression = suppressions_match(&suppressions, record);
  if (suppression)
    suppression->uses += !finding->is_recount;
  else
    count_or_publish(record, finding);
  json_decref(record);
  release();
}

void report_dropped_sites(uint64_t count) {
  acquire();
  ending_note_error();
  notice("%" PRIu64 " more faulty site%s dropped: the error buffer was full",
         count, count == 1 ? " was" : "s were");
  json_t *record = describe_process();
  record_set_number(record, "dropped_sites", (long long)count);
  output_record(record);
  json_decref(record);
  release();
}

// The saved line has only the new failures, so readers add lines up.
static void print_repeats(json_t *site) {
  json_t *record = json_object_get(site, "record");
  long long count = record_number(site, "count");
  long long repeats = record_number(site, "repeats");
  char *summary = render(record, false, true);
  notice("%s: %lld failures in %lld %s%s", summary,
         record_number(record, "count") + count, repeats + 1,
         *record_text(record, "kernel") ? "launch" : "call",
         !repeats                         ? ""
         : *record_text(record, "kernel") ? "es"
                                          : "s");
  free(summary);
  json_t *addition = json_copy(record);
  record_set_number(addition, "count", count);
  output_record(addition);
  json_decref(addition);
  record_add_number(record, "count", count);
  json_object_del(site, "count");
}

void findings_print_totals(void) {
  // A signal handler may exit while its thread is inside malloc, where the
  // thread with the lock then waits for ever.
  struct timespec deadline = {.tv_sec = time(NULL) + 30};
  if (pthread_mutex_timedlock(&lock, &deadline))
    return;
  const char *key;
  json_t *site;
  json_object_foreach(sites, key, site) {
    if (record_number(site, "count"))
      print_repeats(site);
  }
  for (size_t i = 0; i < suppressions.count; i++) {
    Suppression *entry = &suppressions.entries[i];
    if (entry->uses && flags.print_suppressions)
      notice("suppression used %lld time%s: %s:%s", entry->uses,
             entry->uses == 1 ? "" : "s", entry->type, entry->pattern);
    entry->uses = 0;
  }
  release();
}
