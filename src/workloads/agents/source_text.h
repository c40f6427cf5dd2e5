/* What only a model's text can tell. Every backend must give the same answers, and NVRTC's preprocessor
 * cannot count uses. */
#pragma once
#include "device/code.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* The text with blanks for its comments and strings. The pool owns it. */
LOCAL Status source_strip(Pool *pool, const char *text, const char **code);

/* These take stripped text. The first is for spawn, die and claim. */
LOCAL bool source_calls_events(const char *code);
LOCAL bool source_has_links(const char *code);
/* A first guess at an agent's claims in a phase. Their buffers grow if it is short. */
LOCAL int source_slots_claimed(const char *code);
LOCAL bool source_reads_total(const char *code, const char *tally);

/* The text with the checks of model/debug.h round its assignments and its indices of tables. */
LOCAL Status source_add_checks(Pool *pool, const char *text, const char *code, const char **checked);

/* The text in which INIT and CELL_INIT put back the given columns whenever they use `me`. */
LOCAL Status source_keep_given(Pool *pool, const char *text, const char *code, const char **kept);

/* Puts a failed build's message in the model's terms, where the compiler's would point into our headers. */
LOCAL Status source_explain(Status status, const char *name, const char *code);
